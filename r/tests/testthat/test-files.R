test_that("files are read with their sheets, and recorded", {
    withr::local_dir(withr::local_tempdir())
    write.csv(assay(target), "betas.csv")
    write.csv(colData(target), "sheet.csv")
    found <- readMethylation("betas.csv", "sheet.csv")
    expect_equal(assay(found, "Beta"), assay(target))
    expect_equal(found$age, target$age)
    record <- metadata(wenda(labelled, found))$wenda
    expect_identical(record$target$input$file, "betas.csv")
    expect_error(readMethylation("no.csv"), "no.csv", class = "wendaInputError")
})

test_that("similarities, tissue maps and manifests are read", {
    file <- withr::local_tempfile(fileext = ".csv")
    writeLines(c("tissue1,tissue2,similarity", "a,b,0.7"), file)
    both <- list(c("a", "b"), c("a", "b"))
    expect_equal(readSimilarity(file), matrix(c(1, .7, .7, 1), 2, 2, 0, both))
    writeLines(c("tissue,gtex", "saliva,Lung; Liver", "buccal,Lung"), file)
    expect_identical(
        readTissueMap(file), list(saliva = c("Lung", "Liver"), buccal = "Lung")
    )
    writeLines(c("probe,chr", "cg00000029,X"), file)
    expect_identical(readManifest(file), c(cg00000029 = "X"))
})

test_that("a result that Python saved as rds is read", {
    file <- withr::local_tempfile(fileext = ".rds")
    saveRDS(as(result, "RangedSummarizedExperiment"), file)
    expect_identical(coef(readResult(file)), coef(result))
    saveRDS(target, file)
    expect_error(readResult(file), "not a result")
})

test_that("nothing is overwritten unless forced", {
    file <- withr::local_tempfile(lines = "mine")
    expect_error(writeReport(result, file), "exists.*force = TRUE")
    expect_error(writeClock(clocks(result)$lung, file), "exists")
    expect_identical(readLines(file), "mine")
    writeReport(result, file, force = TRUE)
    expect_match(readLines(file, warn = FALSE), "T0030", all = FALSE)
})

test_that("result.h5ad has only encodings that R's readers know", {
    skip_if_not_installed("rhdf5")
    result$remark <- c(NA, rep("\u00e9", 29L))
    file <- file.path(writeResults(result, tempfile()), "result.h5ad")
    listing <- rhdf5::h5ls(file)
    encodings <- lapply(file.path(listing$group, listing$name), function(path) {
        # rhdf5 warns that it skips a categorical's flag `ordered`.
        suppressWarnings(rhdf5::h5readAttributes(file, path))[["encoding-type"]]
    })
    expect_setequal(unlist(encodings), c(
        "array", "string-array", "categorical", "dataframe", "dict",
        "numeric-scalar", "string"
    ))
    read <- function(path) as.vector(rhdf5::h5read(file, path))
    expect_identical(read("obs/_index"), colnames(result))
    expect_identical(read("obs/verdict"), result$verdict)
    expect_identical(read("obs/predicted"), result$predicted)
    expect_identical(read("X"), as.vector(assay(result)))
})

test_that("files are streamed, with checkpoints, to the same predictions", {
    cohorts <- simulateCohorts(40, 15, 60)
    folder <- withr::local_tempdir()
    at <- function(...) file.path(folder, paste0(...))
    for (side in names(cohorts)) {
        write.csv(assay(cohorts[[side]]), at(side, ".csv"))
        write.csv(colData(cohorts[[side]]), at(side, "-sheet.csv"))
    }
    result <- wenda(
        at("source.csv"), at("target.csv"),
        sourceSamples = at("source-sheet.csv"),
        targetSamples = at("target-sheet.csv"),
        work = at("work"), memory = "2GB", folds = 3
    )
    expected <- wenda(cohorts$source, cohorts$target, folds = 3)
    expect_equal(result$predicted, expected$predicted, tolerance = 1e-6)
    expect_equal(coef(result), coef(expected), tolerance = 1e-6)
    expect_length(list.files(at("work")), 1L)
    expect_error(
        wenda(cohorts$source, cohorts$target, memory = "10MB"),
        "needs an estimated .* `memory` is 10 MB",
        class = "wendaInputError"
    )
})
