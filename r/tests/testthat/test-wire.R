awkward <- function() {
    ids <- c("z\u00fcrich", "\u6a23\u672c", "007")
    values <- matrix(
        c(0.1, NA, 1 / 3, 1, 0, 1e-300), 2L,
        dimnames = list(c("cg2", "cg1"), ids)
    )
    samples <- DataFrame(
        double = c(1.5, NA, -0), integer = c(NA, 2L, .Machine$integer.max),
        logical = c(TRUE, NA, FALSE), character = c("NA", NA, ""),
        factor = factor(c("b", NA, "\u00e9"), c("\u00e9", "unused", "b")),
        ordered = ordered(c(2, 1, 2), 2:1), whole = 3:1,
        flag = c(TRUE, FALSE, TRUE), empty = NA_character_, unknown = NA,
        row.names = ids
    )
    samples[["gr\u00f6\u00dfe (m/s)"]] <- c("\u00df", "a\nb", " ")
    SummarizedExperiment(
        list(Beta = values, other = log(values)),
        colData = samples, rowData = DataFrame(gene = c(NA, "ELOVL2")),
        metadata = list(a = 1L, b = list(c = c("x", "y"), d = c(n = 0.5)))
    )
}

expectSameExperiment <- function(found, expected) {
    for (part in c(colData, rowData, metadata, dimnames)) {
        testthat::expect_identical(part(found), part(expected))
    }
    testthat::expect_identical(
        as.list(assays(found)), lapply(assays(expected), as.matrix)
    )
}

test_that("values, names, order, levels and every kind of NA come back", {
    expectSameExperiment(roundTrip(awkward()), awkward())
})

test_that("one sample, or one probe, comes back", {
    for (j in 1:3) {
        expectSameExperiment(roundTrip(awkward()[, j]), awkward()[, j])
    }
    expectSameExperiment(roundTrip(awkward()[1, 2]), awkward()[1, 2])
})

test_that("an HDF5-backed assay comes back", {
    skip_if_not_installed("HDF5Array")
    saved <- HDF5Array::saveHDF5SummarizedExperiment(awkward(), tempfile())
    expect_s4_class(assay(saved), "DelayedMatrix")
    expectSameExperiment(roundTrip(saved), awkward())
})

test_that("Python sees the gaps as gaps, and samples as rows", {
    wire <- reticulate::import("wenda_bio.bridge.wire", convert = FALSE)
    data <- wire$decode(.send(awkward()))
    gaps <- reticulate::py_to_r(data$obs$isna()$sum()$tolist())
    expect_equal(gaps, c(1, 1, 1, 1, 1, 0, 0, 0, 3, 3, 0))
    expect_equal(reticulate::py_to_r(data$X$tolist())[[2]], c(1 / 3, 1))
})

test_that("a matrix of several blocks comes back", {
    x <- matrix(seq_len(3 * 2^21) / 7, ncol = 6L)
    expect_length(.encode(x)$blocks(length), 6L)
    expect_true(identical(roundTrip(x), x))
})

test_that("matrix columns keep their names", {
    x <- awkward()
    x$pcs <- matrix(1:6 / 2, 3L, dimnames = list(colnames(x), c("a", "b")))
    expect_identical(roundTrip(x)$pcs, x$pcs)
})

test_that("text is the same in any encoding and locale", {
    latin1 <- iconv("caf\u00e9", "UTF-8", "latin1")
    unmarked <- rawToChar(charToRaw("caf\u00e9"))
    both <- c(latin1, unmarked)
    back <- withr::with_locale(c(LC_CTYPE = "C"), roundTrip(both))
    expect_identical(back, rep("caf\u00e9", 2L))
})

test_that("other columns become text, and a duration keeps its unit", {
    sheet <- DataFrame(
        date = as.Date(c("2020-01-02", NA)), run = S4Vectors::Rle(c(1L, 1L)),
        age = as.difftime(c(400, NA), units = "days"), tags = I(list(1:2, "a"))
    )
    expect_identical(roundTrip(sheet), data.frame(
        date = c("2020-01-02", NA), run = 1L, age = c("400 days", NA),
        tags = c("1, 2", "a")
    ))
    expect_warning(roundTrip(list(f = sum)), "Left out a function")
})
