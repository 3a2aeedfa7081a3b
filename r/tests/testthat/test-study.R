withAssays <- function(x, ...) {
    SummarizedExperiment(list(...), colData = colData(x))
}

test_that("a matrix is joined with its sheet by id", {
    sheet <- as.data.frame(colData(labelled))[80:1, ]
    ids <- data.frame(tissue = target$tissue, id = colnames(target))[30:1, ]
    found <- wenda(
        assay(labelled), as.data.frame(assay(target)),
        sourceSamples = sheet, targetSamples = ids
    )
    expect_identical(found$predicted, result$predicted)
})

test_that("a sheet that does not fit is refused or noted", {
    sheet <- data.frame(id = colnames(target), tissue = target$tissue)
    join <- function(rows) .asStudy(assay(target), rows, "target")
    expect_error(join(sheet["tissue"]), "none of the ids 'T0001'")
    expect_error(join(sheet[c(1:30, 2), ]), "several rows for 'T0002'")
    expect_error(join("sheet.csv"), "must be a data frame")
    expect_message(found <- join(sheet[-1, ]), "no row for 'T0001'")
    expect_identical(found$tissue, c(NA, target$tissue[-1]))
})

test_that("samples named by number are not matched by position", {
    x <- matrix(0.5, 2L, 3L, dimnames = list(c("a", "b"), 1:3))
    expect_error(.asStudy(x, data.frame(age = 7:9), "target"), "none of the")
})

test_that("a matrix without probe ids says how to add them", {
    expect_error(
        wenda(labelled, meth(asRnBSet(target))),
        "target has no probe ids.*meth\\(x, row.names = TRUE\\)",
        class = "wendaInputError"
    )
})

test_that("what is not methylation is refused", {
    expect_error(wenda("betas.csv", target), "no such file")
    expect_error(wenda(labelled, data.frame(id = "cg1", a = 1)), "not numeric")
    expect_error(wenda(labelled, t(assay(target))), "Transpose")
    expect_error(wenda(list(), target), "one or more studies")
    raw <- withAssays(target, Meth = assay(target), Unmeth = assay(target))
    expect_error(wenda(labelled, raw), "raw intensities")
})

test_that("an assay is chosen by name, not by position", {
    junk <- assay(target) * 0 + 0.5
    three <- withAssays(target, CN = junk, M = junk, Beta = assay(target))
    expect_identical(wenda(labelled, three)$predicted, result$predicted)

    two <- withAssays(target, raw = junk, clean = assay(target))
    expect_error(wenda(labelled, two), "'raw', 'clean'.*`assay`")
    expect_error(wenda(labelled, two, assay = "no"), "no assay 'no'")
    found <- wenda(labelled, two, assay = c("Beta", "clean"))
    expect_identical(found$predicted, result$predicted)
    folder <- writeResults(found, tempfile())
    saved <- readResult(file.path(folder, "result.h5ad"))
    expect_identical(assay(saved), assay(target))
})

test_that("M-values are never taken for betas", {
    for (name in c("M", "Beta", "")) {
        x <- withAssays(target, mValues(target))
        if (nzchar(name)) assayNames(x) <- name
        expect_message(found <- wenda(labelled, x), "holds M-values")
        expect_equal(found$predicted, result$predicted, tolerance = 1e-6)
    }
    expect_error(
        wenda(labelled, withAssays(target, M = assay(target))),
        "named as M-values"
    )
})

test_that("an HDF5-backed target gives the same, and stays on disk", {
    skip_if_not_installed("HDF5Array")
    saved <- HDF5Array::saveHDF5SummarizedExperiment(target, tempfile())
    found <- wenda(labelled, saved)
    expect_identical(found$predicted, result$predicted)
    expect_s4_class(assay(found), "DelayedMatrix")
})

test_that("a minfi ratio set gives its M-values and chromosomes", {
    ranges <- GenomicRanges::GRanges(c("chrX:1", rep("chr1:1", 119L)))
    x <- withAssays(target, CN = assay(target), M = mValues(target))
    rowRanges(x) <- stats::setNames(ranges, rownames(target))
    found <- quietly(wenda(labelled, new("GenomicRatioSet", x)))
    expected <- quietly(wenda(labelled, target[-1, ]))
    expect_equal(found$predicted, expected$predicted, tolerance = 1e-6)
    expect_identical(seqnames(found), seqnames(x))
})

test_that("an RnBeads set gives its sheet, chromosomes and p-values", {
    p <- matrix(0, 120L, 30L)
    p[5, 2] <- 0.5
    found <- quietly(wenda(asRnBSet(labelled), asRnBSet(target, p = p)))
    assay(target)[5, 2] <- NA
    expected <- quietly(wenda(labelled[-1, ], target[-1, ]))
    expect_identical(found$predicted, expected$predicted)
    expect_identical(metadata(found)$wenda$target$n_failed_detection, 1L)
})

test_that("sequenced sites are named as in RnBeads' predictors", {
    found <- .fromRnBSet(asRnBSet(target, "RnBiseqSet"))
    expect_identical(rownames(found)[10], "chr1_1000000_1000001")
    expect_identical(assayNames(found), "Beta")
})
