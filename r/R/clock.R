#' Frozen clocks
#'
#' A `WendaClock` is coefficients and scaling only, so it is safe to share. Its
#' fields, such as `$features`, `$coefficients` and `$intercept`, are those of
#' its file. A `WendaClockList` has a clock for each domain.
#'
#' @param result A [WendaResult].
#' @param object A `WendaClock`, which scores all samples; or a `WendaClockList`
#'   or `WendaResult`, which scores each sample with its domain's clock. For
#'   `coef()`, a `WendaClock`.
#' @param newdata The samples to score, in any form that [wenda()] takes.
#' @param samples A sample sheet for `newdata`, as a data frame.
#' @param assay The name of the assay to use, as for [wenda()].
#' @param fillFrom Samples whose means fill gaps, for a published clock that has
#'   no means of its own.
#' @param ... For `predict()`: `domain`, `scale` and `detectionThreshold` as for
#'   [wenda()]; and `maxAbsent`, the share of a clock's probes that `newdata`
#'   may lack, by default 0.1.
#'
#' @return
#' * `clocks()`: a `WendaClockList`, named by domain.
#' * `predict()`: a data frame with a row for each sample: `domain`, `predicted`
#'   and `filled`, the share of the clock's probes that were filled in. With
#'   known labels also `observed`, `difference` and `acceleration`.
#' * `coef()`: a named vector, with the intercept first.
#'
#' @seealso [writeClock()] and [readClock()].
#'
#' @examples
#' cohorts <- simulateCohorts(100, 30, 200)
#' result <- wenda(cohorts$source, cohorts$target)
#' head(predict(result, cohorts$target))
#'
#' clock <- clocks(result)[["lung"]]
#' clock
#' head(coef(clock))
#' @export
clocks <- function(result) {
    .newClockList(.python("clocks", result = .resultForPython(result)))
}

.newClock <- function(fields) {
    new("WendaClock", SimpleList(fields))
}

.newClockList <- function(clocks) {
    new("WendaClockList", listData = lapply(clocks, .newClock))
}

#' @rdname clocks
#' @export
predict.WendaClock <- function(object, newdata, ..., samples = NULL,
                               assay = NULL, fillFrom = NULL) {
    if (missing(newdata)) {
        .abort("Give `newdata`. A result has its own in result$predicted.")
    }
    if (!is.null(fillFrom)) {
        fillFrom <- .forPython(.asStudy(fillFrom, NULL, "`fillFrom` matrix"))
    }
    .python(
        "predict",
        clock = object, byDomain = is(object, "WendaClockList"),
        target = .forPython(.asStudy(newdata, samples, "target"), assay),
        fillFrom = fillFrom, ...
    )
}

#' @rdname clocks
#' @export
predict.WendaClockList <- predict.WendaClock

#' @rdname clocks
#' @export
predict.WendaResult <- function(object, newdata, ...) {
    predict(clocks(object), newdata, ...)
}

#' @rdname clocks
#' @export
coef.WendaClock <- function(object, ...) {
    stats::setNames(
        c(object$intercept, as.numeric(object$coefficients)),
        c("(Intercept)", as.character(object$features))
    )
}

#' @rdname clocks
#' @export
setMethod("show", "WendaClock", function(object) {
    cat(sprintf(
        "WendaClock: %s%s from %s, with transform %s\n",
        object$label, sub("^(.)", " in \\1", object$domain),
        .count(length(object$features), "probe"), object$transform
    ))
})
