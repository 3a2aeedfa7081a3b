#' Classify a small study's counts with help from other studies
#'
#' Bayesian multi-domain learning (BMDL) factorises the raw counts of all
#' domains, each of which switches factors on or off. A linear SVM is then
#' trained on the factor scores of the target domain's labelled samples. The
#' Python package needs its `counts` extra.
#'
#' @param counts,newdata Raw counts, with genes in rows and ids as the dimnames:
#'   a \linkS4class{SummarizedExperiment}, a dense or sparse matrix, or a file's
#'   path. Genes are matched by id.
#' @param samples The sample sheet, if `counts` has no columns of its own for
#'   the domain and the label: a data frame or a file's path. It is joined by
#'   id. Samples may have no label; those with no domain are left out.
#' @param targetDomain The domain to classify, if there are several.
#' @param domain,label The columns with the domains and the classes; by default
#'   `domain` and `label`. `domain = "none"` makes all samples one domain.
#' @param method `"bmdl"`, the default, or a baseline: `"hgnbp"`, `"hdp-nbfa"`,
#'   `"nb-hdp"`, or `"hgnbp-nbfa"`, which uses the target alone.
#' @param factors The most factors to use; by default 100.
#' @param maxGenes Of more genes than this, those that vary most in the target
#'   are fitted. By default 1,000.
#' @param sweeps,scoreSweeps,chains The length of each chain (by default 3,000,
#'   and down to 1,000 on large data), the length of the chain that scores a
#'   sample (1,000), and the number of chains (2), of which the best is kept.
#' @param cost The SVM's cost of an error; by default 1.
#' @param svmInput `"log"`, the default, for the logs of the scores and of the
#'   expression that they imply, or `"raw"` for the scores themselves.
#' @param assay The assay with the counts: by default `counts`, or the only one.
#' @param threads By default all cores. It does not change the result.
#' @param seed The seed. R's random numbers are not used.
#' @param object,x,model A `CountsModel`.
#' @param ... Not used.
#' @param path The model's file, which is that of `wenda-bio counts fit`.
#' @param force Whether to replace an existing file.
#'
#' @return `fitCounts()` and `readCountsModel()` return a `CountsModel`, a list
#'   of plain data. It has the `classes`, the `loadings` (genes by factors), the
#'   factors' `weights` and whether they are `used` (domains by factors), the
#'   number of factors `shared` by each two domains, and the chains' `trace` and
#'   `diagnostics`. A factor can be one sample's profile, so guard a model as
#'   you do the counts.
#'
#'   `predict()` returns a \linkS4class{DataFrame} with a row for each sample:
#'   the `predicted` class, the SVM's `margin` if there are two classes (above 0
#'   for the second), and the matrix of factor `scores`.
#'
#'   `writeCountsModel()` returns `path`, invisibly.
#'
#' @examples
#' \dontrun{
#' data <- simulateCounts(nGenes = 200, nFactors = 10, nShared = 8, weight = 5)
#' model <- fitCounts(data$study, targetDomain = "target", factors = 20)
#' model
#' table(predict(model, data$new)$predicted, data$new$label)
#' }
#' @export
fitCounts <- function(counts, samples = NULL, targetDomain = NULL,
                      domain = NULL, label = NULL, method = NULL,
                      factors = NULL, maxGenes = NULL, sweeps = NULL,
                      scoreSweeps = NULL, chains = NULL, cost = NULL,
                      svmInput = NULL, assay = NULL, threads = NULL, seed = 0) {
    .countsModel(.companion(
        "counts", "fit",
        data = .countsForPython(counts, samples, assay),
        targetDomain = if (!is.null(targetDomain)) as.character(targetDomain),
        domain = domain, label = label, method = method, nFactors = factors,
        maxGenes = maxGenes, nSweeps = sweeps, nScoreSweeps = scoreSweeps,
        nChains = chains, cost = cost, svmInput = svmInput, threads = threads,
        randomState = seed
    ))
}

#' @rdname fitCounts
#' @importFrom stats predict
#' @export
predict.CountsModel <- function(object, newdata, ..., assay = NULL,
                                threads = NULL) {
    chkDots(...)
    data <- .countsForPython(newdata, NULL, assay, rownames(object$loadings))
    table <- .companion(
        "counts", "predict",
        model = object$stored, data = data, threads = threads
    )
    rownames(table) <- NULL
    result <- DataFrame(
        table[names(table) %in% c("predicted", "margin")],
        row.names = table$sample_id
    )
    scores <- as.matrix(table[colnames(object$loadings)])
    rownames(scores) <- table$sample_id
    result$scores <- scores
    result
}

#' @rdname fitCounts
#' @export
print.CountsModel <- function(x, ...) {
    writeLines(c(
        sprintf(
            "CountsModel (%s) on %s, for the domain '%s'",
            x$method, .count(nrow(x$loadings), "gene"), x$target
        ),
        paste("Classes:", .examples(x$classes, 10L)),
        "Factors that both domains use:"
    ))
    print(x$shared)
    writeLines("Chains:")
    print(round(x$diagnostics, 2L))
    invisible(x)
}

#' @rdname fitCounts
#' @export
readCountsModel <- function(path) {
    .countsModel(.companion("counts", "read_model", path = .path(path)))
}

#' @rdname fitCounts
#' @export
writeCountsModel <- function(model, path, force = FALSE) {
    if (!inherits(model, "CountsModel")) {
        .abort("This is not a model of counts. Make one with fitCounts().")
    }
    .companion(
        "counts", "write_model",
        model = model$stored, path = .path(path), force = isTRUE(force)
    )
    invisible(path)
}

#' Simulate counts from two domains
#'
#' The simulation of the BMDL paper: a source, and a target of two classes.
#'
#' @param nSource,nTarget,nTest The numbers of source samples, labelled target
#'   samples and new target samples. By default 200, 20 and 100.
#' @param nGenes,nFactors,nShared The numbers of genes, of factors in each
#'   domain, and of those that are in both. By default 1,000, 50 and 40.
#' @param weight The factors' mean weight, by default 1. A sample has about 9
#'   times `nFactors` times `weight` counts.
#' @param classEffect The standard deviation of the log ratio of each factor's
#'   weights in the two classes. At the default of 0, they differ only in their
#'   total score, as in the paper.
#' @param seed The seed. R's random numbers are not used.
#'
#' @return A list of two \linkS4class{SummarizedExperiment} objects, `study` and
#'   `new`, with the assay `counts` and the columns `domain` and `label`.
#'
#' @examples
#' \dontrun{
#' simulateCounts(nGenes = 200)
#' }
#' @export
simulateCounts <- function(nSource = NULL, nTarget = NULL, nTest = NULL,
                           nGenes = NULL, nFactors = NULL, nShared = NULL,
                           weight = NULL, classEffect = NULL, seed = 0) {
    studies <- .companion(
        "counts", "simulate_counts",
        nSource = nSource, nTarget = nTarget, nTest = nTest, nGenes = nGenes,
        nFactors = nFactors, nShared = nShared, weight = weight,
        classEffect = classEffect, seed = seed
    )
    lapply(studies, function(x) {
        assayNames(x) <- "counts"
        x
    })
}

.countsModel <- function(parts) {
    matrices <- c("loadings", "weights", "used", "shared")
    parts[matrices] <- lapply(parts[matrices], as.matrix)
    structure(parts, class = "CountsModel")
}

# Leaves one assay and the samples' columns, which is all that Python reads.
.countsForPython <- function(x, samples, assay, genes = NULL) {
    sheetIsFile <- is.character(samples)
    if (is.character(x) && is.null(dim(x))) {
        x <- .companion(
            "counts", "read_counts",
            path = .path(x), samples = if (sheetIsFile) .path(samples),
            assay = assay, genes = genes,
            ids = if (!sheetIsFile) .sheetCells(samples)
        )
        if (sheetIsFile || is.null(samples)) {
            return(x)
        }
        assay <- NULL
    } else if (sheetIsFile) {
        samples <- .companion("counts", "read_sheet", path = .path(samples))
    }
    values <- .countsAssay(x, assay)
    sheet <- if (is(x, "SummarizedExperiment")) colData(x)
    x <- SummarizedExperiment(list(X = values))
    if (length(sheet)) {
        colData(x) <- sheet[!.isNested(sheet)]
    }
    .asStudy(x, samples, "count matrix")
}

# A sheet's text, in which Python finds which axis of a file has the samples.
.sheetCells <- function(sheet) {
    if (!is.null(sheet)) {
        cells <- unlist(lapply(as.list(sheet), as.character), use.names = FALSE)
        I(unique(c(rownames(sheet), cells[!is.na(cells)])))
    }
}

.countsAssay <- function(x, name) {
    if (is(x, "SummarizedExperiment")) {
        x <- assay(x, .countsAssayName(x, name))
    } else if (is.data.frame(x)) {
        x <- as.matrix(x)
    }
    usable <- length(dim(x)) == 2L && !is.list(x) && !is.character(x)
    if (!usable || is.null(rownames(x)) || is.null(colnames(x))) {
        .abort(
            "Give the counts as a SummarizedExperiment or a numeric matrix, ",
            "with gene ids as its rownames and sample ids as its colnames."
        )
    }
    x
}

.countsAssayName <- function(x, name) {
    if (is.null(name)) {
        name <- if (length(assays(x)) == 1L) 1L else "counts"
    }
    if (is.character(name) && !name %in% assayNames(x)) {
        .abort(
            "There is no assay '", name, "'. Give `assay` one of ",
            .examples(assayNames(x), 10L), "."
        )
    }
    name
}
