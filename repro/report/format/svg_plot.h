// Plots as static SVG, coloured by the page's style sheet.
#pragma once

#include <string>
#include <vector>

#include "report/format/html.h"
#include "report/format/plot_scale.h"

namespace gpurepro::inline report {

struct PlotPoint {
  double x = 0;
  double y = 0;
  std::string label;    // drawn beside the point where there is room; earlier series go first
  std::string tooltip;  // the label, if empty
};

struct Series {
  enum class Shape {
    dots,
    rings,    // points of less weight
    circled,  // a point of another series that the reader must find; its label is never left out
    line,
    steps,  // each y holds until the next x, and the last one to the right edge
  };

  std::string name;  // for the legend; empty to stay out of it
  Shape shape = Shape::dots;
  std::string colour = "0";  // "0" to "5", "good", "bad" or "faint"
  bool dashed = false;
  std::vector<PlotPoint> points;  // in rising order of x, for a line or steps
};

// A line across the plot, such as a limit.
struct PlotMarker {
  double at = 0;
  std::string label;
  bool horizontal = false;
};

struct Plot {
  std::string caption;
  Axis x;
  Axis y;
  std::vector<Series> series;
  std::vector<PlotMarker> markers;
  double height = 400;  // the width is `plot_width`
};

constexpr double plot_width = 920;

// A figure with its legend and caption. Points that are not finite are left out; with none it is empty.
Html svg_plot(Plot plot);

// The frame of any drawing: `shapes` is SVG, and the legend has the named series.
Html svg_figure(double height, const Html& shapes, const std::vector<Series>& legend,
                std::string_view caption);

}  // namespace gpurepro::inline report
