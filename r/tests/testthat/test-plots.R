# The text that a plot puts on a page.
drawn <- function(code) {
    file <- withr::local_tempfile()
    withr::with_pdf(file, code, compress = FALSE, useKerning = FALSE)
    lines <- readLines(file, warn = FALSE)
    toString(grep("Tj$", lines, value = TRUE, useBytes = TRUE))
}

test_that("each plot has a panel for each domain, and restores par()", {
    plots <- c(plotPredictions, plotSource, plotConfidence, plotCrossValidation)
    for (plot in plots) {
        expect_match(drawn(expect_silent(plot(result))), "brain.*lung")
        expect_false(grepl("brain", drawn(plot(result, "lung"))))
        drawn({
            plot(result)
            expect_identical(par("mfrow"), c(1L, 1L))
        })
    }
    expect_error(plotSource(result, "skin"), "among 'lung', 'brain'")
})

test_that("predictions show their errors, or their order without labels", {
    mae <- sprintf("MAE %.1f", domainTable(result)["lung", "mae"])
    expect_match(drawn(plotPredictions(result)), mae)

    target$age <- NULL
    target$tissue[1] <- "failed"
    assay(target)[, 1] <- NA
    found <- quietly(wenda(labelled, target, method = "en"))
    expect_match(drawn(plotPredictions(found)), "in order of prediction")
    expect_match(drawn(plotSource(found)), "failed")
    expect_error(plotConfidence(found), "no confidences")
})
