# The layout and styles that the plots share.

.maxPanels <- 12L

.key <- function(legend, col, pch = 15L) {
    data.frame(legend, col, pch)
}

# Colours that colour-blind readers can tell apart, backed up by shapes.
.verdictStyles <- .key(
    c("within range", "adapted", "not to be trusted"),
    c("#0072b2", "#009e73", "#d55e00"), c(16L, 15L, 17L)
)

.verdictKey <- function(result) {
    .verdictStyles[.verdictStyles$legend %in% result$verdict, ]
}

# Calls draw(domain, its rows of the prediction table) in each panel.
.panels <- function(result, domains, key, draw) {
    samples <- predictionTable(result)
    domains <- .shownDomains(samples$domain, domains)
    columns <- if (length(domains) == 4L) 2L else min(length(domains), 3L)
    before <- graphics::par(no.readonly = TRUE)
    on.exit(graphics::par(before))
    graphics::par(
        mfrow = c(ceiling(length(domains) / columns), columns), cex = 0.8,
        mar = c(3.5, 4.3, 3, 1), oma = c(if (is.null(key)) 0 else 2, 0, 0, 0),
        mgp = c(2.1, 0.7, 0), bty = "l", las = 1L
    )
    for (name in domains) {
        draw(name, samples[samples$domain == name, ])
        graphics::title(name, line = 1.4, font.main = 1L)
    }
    if (!is.null(key)) {
        graphics::legend(
            graphics::grconvertX(0.5, "ndc"), graphics::grconvertY(0, "ndc"),
            paste0(key$legend, "   "),
            col = key$col, pch = key$pch, xjust = 0.5, yjust = 0,
            horiz = TRUE, bty = "n", xpd = NA
        )
    }
    invisible(domains)
}

.shownDomains <- function(present, asked) {
    if (is.null(asked)) {
        largest <- names(sort(table(present), decreasing = TRUE))
        return(sort(utils::head(largest, .maxPanels)))
    }
    if (!length(asked) || !all(asked %in% present)) {
        known <- .examples(unique(present), .maxPanels)
        .abort("`domains` must be among ", known, ".")
    }
    as.character(asked)
}

# Empty axes that span the finite values, if there are any.
.axes <- function(x, y, xlab, ylab, ...) {
    span <- function(v) if (any(is.finite(v))) range(v, finite = TRUE) else 0:1
    plot(span(x), span(y), type = "n", xlab = xlab, ylab = "", ...)
    graphics::title(ylab = ylab, line = 3)
}

.points <- function(x, y, verdict) {
    style <- match(verdict, .verdictStyles$legend)
    opacity <- if (length(x) < 100L) 0.9 else 0.4
    colours <- grDevices::adjustcolor(.verdictStyles$col, opacity)
    shapes <- .verdictStyles$pch
    graphics::points(x, y, col = colours[style], pch = shapes[style])
}

.axisLabel <- function(result) {
    parameters <- .record(result)$parameters
    if (parameters$transform == "horvath") "age (years)" else parameters$label
}
