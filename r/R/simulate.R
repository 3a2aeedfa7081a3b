#' Simulate a source and a target cohort
#'
#' A multi-tissue study in which some target tissues have altered CpGs, which
#' follow neither age nor their neighbours.
#'
#' @param nSource,nTarget,nProbes The numbers of samples and probes. By default
#'   400, 150 and 3,000.
#' @param sourceTissues The source's tissues. By default whole blood, lung,
#'   liver and skin.
#' @param targetTissues Each target tissue's share of altered CpGs, by name. By
#'   default 0 in whole blood and lung, and 0.3 in cerebellum.
#' @param seed The seed. R's random numbers are not used.
#'
#' @return A list of two \linkS4class{SummarizedExperiment} objects, `source`
#'   and `target`, with the assay `Beta` and the columns `age` and `tissue`.
#'
#' @examples
#' simulateCohorts(100, 30, 200, targetTissues = c(lung = 0, cortex = 0.2))
#' @export
simulateCohorts <- function(nSource = NULL, nTarget = NULL, nProbes = NULL,
                            sourceTissues = NULL, targetTissues = NULL,
                            seed = 0) {
    cohorts <- .python(
        "simulate_cohorts",
        nSource = nSource, nTarget = nTarget, nProbes = nProbes,
        sourceTissues = if (length(sourceTissues)) I(sourceTissues),
        targetTissues = if (length(targetTissues)) as.list(targetTissues),
        seed = seed
    )
    stats::setNames(cohorts, c("source", "target"))
}
