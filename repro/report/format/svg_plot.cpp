#include "report/format/svg_plot.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace gpurepro::inline report {
namespace {

struct Box {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;

  bool overlaps(const Box& other) const {
    return left < other.right && other.left < right && top < other.bottom && other.top < bottom;
  }
  bool holds(const Box& other) const {
    return left <= other.left && other.right <= right && top <= other.top && other.bottom <= bottom;
  }
};

// Places labels one by one, each on the first free spot around its point.
class LabelLayout {
 public:
  explicit LabelLayout(Box bounds) : bounds_(bounds) {}

  void reserve(Box box) { taken_.push_back(box); }

  Html place(double x, double y, const std::string& text, bool may_overlap = false) {
    // The reader's font is unknown, so the text is fitted to a width that we choose.
    const double width = 6.6 * static_cast<double>(display_width(text));
    constexpr double height = 14;
    constexpr double gap = 6;
    for (const double rise : {height + 3, -4.0, 2 * height + 3, -4 - height}) {
      for (const double left : {x + gap, x - gap - width, x - width / 2}) {
        const Box box{left, y - rise, left + width, y - rise + height};
        const auto hit = [&](const Box& other) { return box.overlaps(other); };
        if (!bounds_.holds(box) || (!may_overlap && std::ranges::any_of(taken_, hit))) continue;
        reserve(box);
        return html(
            R"(<text class="label" x="{:.1f}" y="{:.1f}" textLength="{:.1f}" lengthAdjust="spacingAndGlyphs">{}</text>)",
            box.left, box.bottom - 3, width, text);
      }
    }
    return {};
  }

 private:
  Box bounds_;
  std::vector<Box> taken_;
};

std::vector<double> values_along(const Plot& plot, bool vertical) {
  std::vector<double> values;
  for (const Series& series : plot.series) {
    for (const PlotPoint& point : series.points) values.push_back(vertical ? point.y : point.x);
  }
  for (const PlotMarker& marker : plot.markers) {
    if (marker.horizontal == vertical) values.push_back(marker.at);
  }
  return values;
}

class Drawing {
 public:
  explicit Drawing(const Plot& plot)
      : plot_(plot),
        area_{84, 12, plot_width - 28, plot.height - 46},
        across_(plot.x, values_along(plot, false)),
        up_(plot.y, values_along(plot, true)),
        labels_({area_.left, 0, plot_width, area_.bottom}) {}

  Html draw() {
    Html shapes = axes();
    for (const Series& series : plot_.series) shapes += in_colour(series, curve(series) + dots(series));
    for (const PlotMarker& each : plot_.markers) shapes += marker(each);
    for (const Series& series : plot_.series) {
      Html labels;
      for (const PlotPoint& point : series.points) {
        if (point.label.empty()) continue;
        Html label = labels_.place(x(point.x), y(point.y), point.label);
        if (label.empty() && series.shape == Series::Shape::circled)
          label = labels_.place(x(point.x), y(point.y), point.label, true);
        labels += label;
      }
      shapes += in_colour(series, labels);
    }
    return shapes;
  }

 private:
  double x(double value) const { return std::lerp(area_.left, area_.right, across_.place(value)); }
  double y(double value) const { return std::lerp(area_.bottom, area_.top, up_.place(value)); }

  static Html in_colour(const Series& series, const Html& shapes) {
    return shapes.empty() ? shapes : html("<g class=\"series-{}\">{}</g>\n", series.colour, shapes);
  }

  Html axes() const {
    Html shapes;
    for (const double tick : across_.ticks()) {
      shapes += html(R"(<path class="grid" d="M{0:.1f} {1}V{2}"/>)"
                     R"(<text class="tick" x="{0:.1f}" y="{3}" text-anchor="middle">{4}</text>)",
                     x(tick), area_.top, area_.bottom, area_.bottom + 17, across_.text(tick));
    }
    for (const double tick : up_.ticks()) {
      shapes += html(R"(<path class="grid" d="M{1} {0:.1f}H{2}"/>)"
                     R"(<text class="tick" x="{3}" y="{0:.1f}" dy="4" text-anchor="end">{4}</text>)",
                     y(tick), area_.left, area_.right, area_.left - 7, up_.text(tick));
    }
    return shapes + html(R"(<text class="axis-title" x="{}" y="{}" text-anchor="middle">{}</text>)"
                         R"svg(<text class="axis-title" transform="translate(14 {}) rotate(-90)" )svg"
                         "text-anchor=\"middle\">{}</text>\n",
                         (area_.left + area_.right) / 2, plot_.height - 8, plot_.x.title,
                         (area_.top + area_.bottom) / 2, plot_.y.title);
  }

  Html curve(const Series& series) const {
    const bool steps = series.shape == Series::Shape::steps;
    if (series.points.empty() || (!steps && series.shape != Series::Shape::line)) return {};
    std::string path;
    for (const PlotPoint& point : series.points) {
      if (steps && !path.empty()) {
        path += fmt::format("H{:.1f}V{:.1f}", x(point.x), y(point.y));
      } else {
        path += fmt::format("{}{:.1f} {:.1f}", path.empty() ? "M" : "L", x(point.x), y(point.y));
      }
    }
    if (steps) path += fmt::format("H{}", area_.right);
    return html(R"(<path class="curve{}" d="{}"/>)", series.dashed ? " dashed" : "", path);
  }

  Html dots(const Series& series) {
    constexpr size_t most_dots_on_a_curve = 40;
    const bool ring = series.shape == Series::Shape::rings;
    const bool circled = series.shape == Series::Shape::circled;
    const char* style = circled ? "circled" : "dot";
    const bool crowded =
        !ring && series.shape != Series::Shape::dots && series.points.size() > most_dots_on_a_curve;
    Html shapes;
    for (const PlotPoint& point : series.points) {
      if (crowded && point.label.empty()) continue;
      const double cx = x(point.x);
      const double cy = y(point.y);
      if (!ring) labels_.reserve({cx - 3, cy - 3, cx + 3, cy + 3});
      const std::string& tooltip = point.tooltip.empty() ? point.label : point.tooltip;
      shapes += html(R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="{}" pointer-events="all">{}</circle>)",
                     ring ? "ring" : style, cx, cy, circled ? 8 : 4,
                     tooltip.empty() ? Html() : html("<title>{}</title>", tooltip));
    }
    return shapes;
  }

  Html marker(const PlotMarker& marker) {
    const Box line = marker.horizontal ? Box{area_.left, y(marker.at), area_.right, y(marker.at)}
                                       : Box{x(marker.at), area_.top, x(marker.at), area_.bottom};
    const Html label = labels_.place(line.right, line.top + (marker.horizontal ? 0 : 18), marker.label);
    return html(R"(<g class="marker"><line x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}"/>{}</g>)",
                line.left, line.top, line.right, line.bottom, label);
  }

  const Plot& plot_;
  Box area_;
  Scale across_;
  Scale up_;
  LabelLayout labels_;
};

}  // namespace

Html svg_plot(Plot plot) {
  for (Series& series : plot.series) {
    std::erase_if(series.points,
                  [](const PlotPoint& point) { return !std::isfinite(point.x) || !std::isfinite(point.y); });
  }
  std::erase_if(plot.series, [](const Series& series) { return series.points.empty(); });
  std::erase_if(plot.markers, [](const PlotMarker& marker) { return !std::isfinite(marker.at); });
  if (plot.series.empty()) return {};
  return svg_figure(plot.height, Drawing(plot).draw(), plot.series, plot.caption);
}

Html svg_figure(double height, const Html& shapes, const std::vector<Series>& legend,
                std::string_view caption) {
  Html keys;
  for (const Series& series : legend) {
    if (series.name.empty()) continue;
    keys += html(R"(<span><i class="series-{}{}"></i>{}</span>)", series.colour,
                 series.dashed ? " dashed" : "", series.name);
  }
  return html(
      "<figure><div class=\"legend\">{0}</div>\n<svg viewBox=\"0 0 {1} {2}\" role=\"img\" "
      "aria-label=\"{3}\">\n"
      "{4}</svg>\n<figcaption>{3}</figcaption></figure>\n",
      keys, plot_width, height, caption, shapes);
}

}  // namespace gpurepro::inline report
