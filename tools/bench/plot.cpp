#include "plot.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <sstream>

namespace bench {
namespace {

// In pixels.
constexpr double kMargin = 16;
constexpr double kLetterWidth = 7;
constexpr double kRowHeight = 20;
constexpr double kBarHeight = 12;
constexpr double kAxisWidth = 600;
constexpr double kFiguresWidth = 280;

std::string escaped(const std::string& text) {
  std::string result;
  for (const char letter : text) {
    switch (letter) {
      case '&': result += "&amp;"; break;
      case '<': result += "&lt;"; break;
      case '>': result += "&gt;"; break;
      default: result += letter;
    }
  }
  return result;
}

std::string figure(double value) {
  std::ostringstream text;
  text.precision(value < 1e4 ? 4 : 7);
  text << (value < 1e4 ? value : std::round(value));
  return text.str();
}

// Linear from zero, unless the shortest bar would then be too short to see.
class Axis {
 public:
  explicit Axis(const std::vector<Result>& rows) {
    double least = std::numeric_limits<double>::infinity();
    double most = 0;
    for (const Result& row : rows) {
      for (const double value : {row.least, row.median, row.most}) {
        if (value <= 0 || !std::isfinite(value)) continue;
        least = std::min(least, value);
        most = std::max(most, value);
      }
    }
    if (most == 0) most = 1;
    logarithmic_ = most > 100 * least;
    double step = std::pow(10, std::floor(std::log10(most)));
    if (most < 2 * step) step /= 5;
    ticks_ = {logarithmic_ ? std::pow(10, std::floor(std::log10(least / 1.5))) : 0};
    while (ticks_.back() < most) {
      ticks_.push_back(logarithmic_ ? ticks_.back() * 10 : ticks_.back() + step);
    }
  }

  [[nodiscard]] bool logarithmic() const { return logarithmic_; }
  [[nodiscard]] const std::vector<double>& ticks() const { return ticks_; }

  [[nodiscard]] double pixels(double value) const {
    const double first = ticks_.front();
    const double last = ticks_.back();
    if (std::isnan(value) || value <= first) return 0;
    const double part =
        logarithmic_ ? std::log(value / first) / std::log(last / first) : value / last;
    return kAxisWidth * std::min(part, 1.0);
  }

 private:
  bool logarithmic_ = false;
  std::vector<double> ticks_;
};

// Draws from the top down.
class Chart {
 public:
  explicit Chart(double label_width) : left_(kMargin + label_width) {}

  void heading(const std::string& words, int size) {
    y_ += 1.5 * kRowHeight;
    text(kMargin, words, R"(font-weight="bold" font-size=")" + std::to_string(size) + '"');
  }

  void panel(const std::vector<Result>& rows) {
    const Axis axis(rows);
    heading(rows.front().unit + (axis.logarithmic() ? ", on a logarithmic scale" : ""), 14);
    for (const double tick : axis.ticks()) {
      const double x = left_ + axis.pixels(tick);
      text(x, figure(tick), R"(text-anchor="middle" fill="#555")");
      box(x, y_ + kRowHeight / 2, 1, kRowHeight * static_cast<double>(rows.size()), "#ddd");
    }
    for (const Result& row : rows) bar(row, axis);
    y_ += kRowHeight / 2;
  }

  [[nodiscard]] std::string svg() const {
    const double width = left_ + kAxisWidth + kFiguresWidth;
    const double height = y_ + kMargin;
    std::ostringstream all;
    all << R"(<svg xmlns="http://www.w3.org/2000/svg" width=")" << width << R"(" height=")"
        << height << R"(" viewBox="0 0 )" << width << ' ' << height
        << R"(" font-family="sans-serif" font-size="12">)" << '\n'
        << R"(<rect width="100%" height="100%" fill="white"/>)" << '\n'
        << shapes_.str() << "</svg>";
    return all.str();
  }

 private:
  void bar(const Result& row, const Axis& axis) {
    y_ += kRowHeight;
    text(left_ - 8, row.row.name(), R"(text-anchor="end")");
    box(left_, y_ - kBarHeight / 2, axis.pixels(row.median), kBarHeight, "#7fb2e0");
    std::string figures = figure(row.median) + ' ' + row.unit;
    if (row.least < row.most) {
      const double from = left_ + axis.pixels(row.least);
      const double to = left_ + axis.pixels(row.most);
      box(from, y_ - 0.5, to - from, 1, "black");
      for (const double end : {from, to}) box(end - 0.5, y_ - 4, 1, 8, "black");
      figures += " (" + figure(row.least) + " to " + figure(row.most) + ')';
    }
    text(left_ + kAxisWidth + kMargin, figures, "");
  }

  void text(double x, const std::string& words, const std::string& attributes) {
    shapes_ << R"(<text x=")" << x << R"(" y=")" << y_ + 4 << R"(" )" << attributes << '>'
            << escaped(words) << "</text>\n";
  }

  void box(double x, double y, double width, double height, const char* colour) {
    shapes_ << R"(<rect x=")" << x << R"(" y=")" << y << R"(" width=")" << width << R"(" height=")"
            << height << R"(" fill=")" << colour << "\"/>\n";
  }

  double left_;
  double y_ = 0;
  std::ostringstream shapes_;
};

}  // namespace

std::string bar_chart(const std::string& title, const std::vector<Result>& results) {
  std::vector<std::vector<Result>> panels;
  std::size_t longest = 30;  // Leaves room for a panel's heading.
  for (const Result& result : results) {
    auto panel = std::ranges::find(panels, result.unit, [](auto& rows) { return rows[0].unit; });
    (panel == panels.end() ? panels.emplace_back() : *panel).push_back(result);
    longest = std::max(longest, result.row.name().size());
  }
  Chart chart(kLetterWidth * static_cast<double>(longest) + kMargin);
  chart.heading(title + ": medians and ranges", 18);
  for (const std::vector<Result>& rows : panels) chart.panel(rows);
  return chart.svg();
}

}  // namespace bench
