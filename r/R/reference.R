#' Fit a source once, for any number of targets
#'
#' A `WendaReference` is a prepared and fitted source, to give to [wenda()] as
#' its `source`. It holds the source's methylation and labels, so it is
#' **personal data**. Its file is the one of `wenda-bio fit`.
#'
#' @inheritParams wenda
#' @inheritParams readClock
#' @param samples The source's sample sheet, or a list with one for each study.
#' @param assay The name of the assay to use, as for [wenda()].
#' @param ... The options `group`, `transform`, `scale`, `impute`, `manifest`,
#'   `detectionThreshold`, `threads`, `memory`, `work` and `scheduler` of
#'   [wenda()].
#' @param reference,object A `WendaReference`.
#' @param path The reference's file.
#'
#' @return A `WendaReference`, which is a \linkS4class{SummarizedExperiment}. It
#'   cannot be subset: fit a new one. `writeReference()` returns `path`,
#'   invisibly.
#'
#' @examples
#' cohorts <- simulateCohorts(100, 30, 200)
#' reference <- fitReference(cohorts$source)
#' reference
#' file <- writeReference(reference, tempfile(fileext = ".h5ad"))
#' wenda(readReference(file), cohorts$target)
#' @export
fitReference <- function(source, label = NULL, ..., samples = NULL,
                         assay = NULL) {
    if (is(source, "WendaReference")) {
        .abort("This is a reference already.")
    }
    new("WendaReference", .python(
        "fit_reference",
        source = .sourcesForPython(source, samples, assay), label = label, ...
    ))
}

#' @rdname fitReference
#' @export
readReference <- function(path) {
    new("WendaReference", .python("read_reference", path = .path(path)))
}

#' @rdname fitReference
#' @export
writeReference <- function(reference, path, force = FALSE) {
    if (!is(reference, "WendaReference")) {
        .abort("This is not a reference. Make one with fitReference().")
    }
    .write("write_reference", path, force, reference = .forPython(reference))
}

#' @rdname fitReference
#' @param x,i,j,drop Not used: the stored models fit only the whole reference.
#' @export
setMethod("[", "WendaReference", function(x, i, j, ..., drop = TRUE) {
    .abort("A reference cannot be subset. Subset the source, and fit again.")
})

#' @rdname fitReference
#' @export
setMethod("show", "WendaReference", function(object) {
    cat(sprintf(
        "WendaReference: %s from %s and %s (personal data)\n",
        metadata(object)$wenda_reference$label,
        .count(ncol(object), "sample"), .count(nrow(object), "probe")
    ))
})
