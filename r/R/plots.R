#' Plot a result
#'
#' The plots of the HTML report, in base graphics, with a panel for each domain.
#' They need no Python.
#'
#' * `plotPredictions()`: predictions and intervals, against the known label, or
#'   in rank order without one.
#' * `plotSource()`: each sample's prediction and novelty, over the regions that
#'   hold 50%, 90% and 99% of the source.
#' * `plotConfidence()`: the confidences of all probes, and of the clock's.
#' * `plotCrossValidation()`: the source's held-out error against lambda, with
#'   the domain's choice marked.
#'
#' @param result A [WendaResult].
#' @param domains The domains to show. By default the 12 largest.
#'
#' @return The domains that were shown, invisibly.
#'
#' @examples
#' cohorts <- simulateCohorts(100, 30, 200)
#' result <- wenda(cohorts$source, cohorts$target)
#' plotPredictions(result)
#' plotSource(result)
#' plotConfidence(result, "cerebellum")
#' plotCrossValidation(result, "cerebellum")
#' @importFrom graphics .filled.contour abline hist lines mtext polygon segments
#' @export
plotPredictions <- function(result, domains = NULL) {
    label <- .axisLabel(result)
    .panels(result, domains, .verdictKey(result), function(name, rows) {
        known <- !is.na(rows$predicted) & !is.na(rows$observed)
        rows <- rows[if (any(known)) known else !is.na(rows$predicted), ]
        x <- rank(rows$predicted, ties.method = "first")
        xlab <- "Samples, in order of prediction"
        if (any(known)) {
            x <- rows$observed
            xlab <- paste("Known", label)
        }
        .axes(
            x, c(rows$lower, rows$upper, rows$predicted),
            xlab = xlab, ylab = paste("Predicted", label),
            xaxt = if (any(known)) "s" else "n"
        )
        segments(x, rows$lower, x, rows$upper, col = "grey80")
        .points(x, rows$predicted, rows$verdict)
        if (any(known)) {
            .accuracy(rows, domainTable(result)[name, ])
        }
    })
}

.accuracy <- function(rows, facts) {
    abline(0, 1, col = "grey60", lty = "dashed")
    words <- sprintf("MAE %.1f, offset %+.1f", facts$mae, facts$offset)
    if (is.finite(facts$slope)) {
        ends <- range(rows$observed)
        rise <- facts$slope * (ends - mean(rows$observed))
        lines(ends, mean(rows$predicted) + rise)
        words <- sprintf("%s, slope %.2f", words, facts$slope)
    }
    mtext(words, line = 0.2, cex = 0.7)
}

#' @rdname plotPredictions
#' @export
plotSource <- function(result, domains = NULL) {
    density <- .record(result)$source$density
    near <- density$predicted[colSums(density$enclosed < 0.99) > 0L]
    key <- rbind(.key("source", "grey80"), .verdictKey(result))
    .panels(result, domains, key, function(name, rows) {
        .axes(
            c(near, rows$predicted), c(0.3, 6, 1.5 * result$novelty),
            xlab = paste("Predicted", .axisLabel(result)),
            ylab = "Novelty (source = 1)", log = "y"
        )
        .filled.contour(
            density$predicted, density$novelty, t(density$enclosed),
            levels = c(0, 0.5, 0.9, 0.99), col = c("grey66", "grey80", "grey91")
        )
        .points(rows$predicted, rows$novelty, rows$verdict)
    })
}

#' @rdname plotPredictions
#' @export
plotConfidence <- function(result, domains = NULL) {
    features <- featureTable(result)
    features <- features[!is.na(features$confidence), ]
    if (!nrow(features)) {
        .abort("This result has no confidences: its method computes none.")
    }
    breaks <- seq(0, 1, length.out = 26L)
    outline <- function(values) {
        counts <- hist(values, breaks, plot = FALSE)$counts
        percent <- 100 * counts / max(length(values), 1L)
        list(x = rep(breaks, each = 2L), y = c(0, rep(percent, each = 2L), 0))
    }
    key <- .key(c("all", "in the clock"), c("grey80", "black"), c(15L, 0L))
    .panels(result, domains, key, function(name, rows) {
        own <- features[features$domain == name, ]
        every <- outline(own$confidence)
        used <- outline(own$confidence[own$coefficient != 0])
        .axes(breaks, c(every$y, used$y), "Confidence", "% of probes")
        polygon(every, col = "grey80", border = NA)
        lines(used)
        abline(v = 0.5, col = "grey60", lty = "dashed")
    })
}

#' @rdname plotPredictions
#' @export
plotCrossValidation <- function(result, domains = NULL) {
    curves <- .record(result)$cross_validation
    .panels(result, domains, NULL, function(name, rows) {
        curve <- curves[curves$domain == name, ]
        chosen <- domainTable(result)[name, "lambda"]
        band <- c(curve$mse - curve$se, rev(curve$mse + curve$se))
        .axes(
            c(curve$lambda, chosen), band[band > 0],
            xlab = "Lambda", ylab = "Unexplained variance", log = "xy"
        )
        along <- c(curve$lambda, rev(curve$lambda))
        polygon(along, band, col = "grey87", border = NA)
        lines(curve$lambda, curve$mse)
        abline(v = chosen, col = .verdictStyles$col[1L], lty = "dashed")
    })
}
