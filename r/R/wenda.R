#' Adapt a clock to each tissue of a target, and predict
#'
#' Fits one clock for each domain of `target` on the labelled `source`, and
#' gives every target sample a prediction, an interval and a verdict. Probes
#' and samples are joined by their ids. The target's own labels, if it has any,
#' only add evaluation columns.
#'
#' @param source Labelled methylation, probes by samples: a
#'   \linkS4class{SummarizedExperiment}, a minfi ratio set, an RnBeads `RnBSet`
#'   or a matrix. Also a list of such studies or, for `wenda()`, a reference
#'   from [fitReference()]. A study may also be the path of a file, which is
#'   streamed and never loaded into R; its sheet is then a path too.
#' @param target The samples to predict, in any of the forms of one study. For
#'   a file, the result has no assay.
#' @param label The column to predict. By default `"age"`, or what a reference
#'   was fitted for.
#' @param domain The target's column of domains. By default `"tissue"` if there
#'   is one; `"none"` pools all samples.
#' @param method `"auto"`, the default; `"wenda-cv"`, `"wenda-pn"` or
#'   `"wenda-mar"`; or `"en"` or `"en-ls"`, which do not adapt.
#' @param anchors The target's column of labels that the method may use, `NA`
#'   for the other samples. `"wenda-pn"` chooses its penalty by them; every
#'   other method calibrates their domain.
#' @param coverage The share of true labels that the intervals are meant to
#'   hold, by default 0.9.
#' @param similarity For `"wenda-pn"`, a matrix of similarities with tissues as
#'   its row and column names, as from [readSimilarity()].
#' @param tissueMap A list that gives, under each of your tissue names, its
#'   matches in `similarity`.
#' @param sourceSamples,targetSamples Sample sheets, as data frames with the
#'   sample ids in their row names or in any column. For several studies, a list
#'   of sheets or one for all.
#' @param assay The name of the assay to use; or two names, for the source and
#'   the target. By default the betas, or else the M-values, which are turned
#'   into betas. An assay such as `detP` is used as detection p-values.
#' @param ... Any other option of Python's `wenda_bio.adapt`, in camelCase:
#'   \describe{
#'   \item{`group`}{The source's column of donors, whose samples share a fold.}
#'   \item{`transform`}{`"horvath"` or `"none"`. By default the first for
#'     methylation with an age label.}
#'   \item{`scale`}{`"beta"`, `"percent"` or `"m"`, where neither the values nor
#'     the assay's name tell; `"none"` converts nothing.}
#'   \item{`impute`}{Fill gaps with the source's `"mean"`, or from the nearest
#'     probes, `"neighbours"`.}
#'   \item{`manifest`}{Chromosomes named by probe id, as from [readManifest()],
#'     to drop the sex chromosomes.}
#'   \item{`detectionThreshold`}{A value with a larger p-value is a gap.}
#'   \item{`k`, `marginal`}{The exponent of the weights, and the score of
#'     `"wenda-mar"`: `"ecdf"` or `"kl"`.}
#'   \item{`folds`, `seed`}{The number of cross-validation folds, and the seed
#'     that deals them. R's random numbers are not used.}
#'   \item{`engine`, `threads`}{`"reference"` runs the published recipe. By
#'     default all cores are used.}
#'   \item{`memory`, `work`, `scheduler`}{For large jobs: a budget such as
#'     `"4GB"`, a folder from whose checkpoints the same call resumes, and the
#'     address of a Dask scheduler.}
#'   \item{`screen`}{`TRUE` applies the paper's pre-screen of probes.}
#'   }
#'
#' @return A [WendaResult]: the target, with predictions in its `colData()`,
#'   confidences and coefficients in its `rowData()`, and the run's record in
#'   its `metadata()`.
#'
#' @examples
#' cohorts <- simulateCohorts(100, 30, 200)
#' result <- wenda(cohorts$source, cohorts$target, label = "age")
#' result
#' head(result$predicted)
#'
#' # A matrix with a data frame, and the plain elastic net
#' wenda(
#'     assay(cohorts$source), cohorts$target,
#'     sourceSamples = as.data.frame(colData(cohorts$source)), method = "en"
#' )
#' @export
wenda <- function(source, target, label = NULL, domain = NULL, ...,
                  method = NULL, anchors = NULL, coverage = NULL,
                  similarity = NULL, tissueMap = NULL, sourceSamples = NULL,
                  targetSamples = NULL, assay = NULL) {
    if (!.isFile(target)) {
        target <- .asStudy(target, targetSamples, "target")
    }
    if (!is.null(similarity) && is.null(rownames(similarity))) {
        .abort("`similarity` needs tissues as rownames. See readSimilarity().")
    }
    assay <- unname(assay)
    found <- .python(
        "adapt",
        source = .sourcesForPython(source, sourceSamples, assay[1L]),
        target = if (.isFile(target)) {
            .fileForPython(target, targetSamples, assay[length(assay)])
        } else {
            .forPython(target, assay[length(assay)], keep = NULL)
        },
        label = label, domain = domain, method = method, anchors = anchors,
        coverage = coverage, similarity = similarity,
        tissueMap = if (length(tissueMap)) lapply(tissueMap, I), ...
    )
    if (.isFile(target)) {
        return(.newResult(found))
    }
    colData(target) <- .withOwnColumns(colData(found), colData(target))
    rowData(target) <- .withOwnColumns(rowData(found), rowData(target))
    metadata(target)$wenda <- metadata(found)$wenda
    .newResult(target)
}

# Python returns the user's columns first, some perhaps renamed or as text.
.withOwnColumns <- function(returned, own) {
    own <- own[!.isNested(own)]
    for (j in seq_along(own)) {
        returned[[j]] <- own[[j]]
    }
    rownames(returned) <- rownames(own)
    returned
}
