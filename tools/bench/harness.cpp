#include "harness.hpp"

#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <utility>

#include "progress.hpp"

namespace bench {
namespace {

double largest_of_all(double value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return value;
}

double together(const std::function<double()>& sample) {
  Harness::meet();
  return largest_of_all(sample());
}

}  // namespace

std::string Row::name() const {
  return bytes == 0 ? series : series + ", " + size_label(bytes) + note;
}

Harness::Harness(Options options) : options_(std::move(options)), filter_(options_.filter) {
  MPI_Comm_rank(MPI_COMM_WORLD, &me_);
  MPI_Comm_size(MPI_COMM_WORLD, &pes_);
  if (me_ == 0) {
    std::printf("%s on %d PEs\n%-60s %10s %-5s %s\n", kLibraryName, pes_, "row", "median", "",
                "range");
  }
}

bool Harness::wants(const std::string& row) const { return std::regex_search(row, filter_); }

int Harness::repeats(std::size_t full) const {
  return static_cast<int>(std::max<std::size_t>(options_.quick ? full / 100 : full, 1));
}

bool Harness::all_agree(bool mine) { return largest_of_all(mine ? 0 : 1) == 0; }

void Harness::meet() { MPI_Barrier(MPI_COMM_WORLD); }

void Harness::take_samples(const Row& row, const Unit& unit, double work, int samples,
                           const std::function<double()>& sample) {
  std::vector<double> figures;
  for (int i = 1; i <= samples; ++i) {
    if (me_ == 0) show_progress(row.name(), i, samples);
    const double seconds = together(sample);
    figures.push_back(unit.scale * (unit.is_rate ? work / seconds : seconds / work));
  }
  if (me_ == 0) clear_progress();
  report(row, unit.name, figures);
}

void Harness::measure(const std::string& row, const Unit& unit, double work,
                      const std::function<double()>& sample) {
  together(sample);
  take_samples({"network", row}, unit, work, options_.samples, sample);
}

double Harness::time(const Row& row, const std::function<double(int)>& sample) {
  if (!wants(row.name())) return 0;
  // A CPU's clock and caches take longer to settle than a GPU's.
  const double aim = options_.quick ? 0 : row.part == "host heap" ? 2e-3 : 5e-4;
  int repeats = 1;
  const auto run = [&] { return sample(repeats); };
  double seconds = together(run);
  const bool is_long = seconds > 20 * aim && (seconds = together(run)) > 20 * aim;
  while (!is_long && (seconds = together(run)) < 0.7 * aim)
    repeats = static_cast<int>(repeats * std::min(aim / seconds, 100.0)) + 1;
  take_samples(row, kMicroseconds, repeats,
               is_long ? std::min(options_.samples, 3) : options_.samples, run);
  return results_.back().median / kMicroseconds.scale;
}

void Harness::record(const std::string& row, const char* unit, double value) {
  if (wants(row)) report({"start", row}, unit, {largest_of_all(value)});
}

void Harness::verify(const std::string& row, bool right) const {
  if (right) return;
  static_cast<void>(std::fprintf(stderr, "PE %d: wrong data in row: %s\n", me_, row.c_str()));
  MPI_Abort(MPI_COMM_WORLD, 1);
}

void Harness::keep_last_if(bool right) {
  if (all_agree(right)) return;
  if (me_ == 0) std::printf("WRONG DATA in row: %s\n", results_.back().row.name().c_str());
  results_.pop_back();
  has_failed_ = true;
}

void Harness::report(const Row& row, const char* unit, std::vector<double> figures) {
  std::ranges::sort(figures);
  const Result& result = results_.emplace_back(
      Result{row, unit, figures[figures.size() / 2], figures.front(), figures.back()});
  if (me_ != 0) return;
  std::printf("%-60s %10.4g %-5s %.4g to %.4g\n", row.name().c_str(), result.median, unit,
              result.least, result.most);
  static_cast<void>(std::fflush(stdout));
}

double seconds_of(const std::function<void()>& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::string size_label(std::size_t bytes) {
  if (bytes % (1U << 20) == 0) return std::to_string(bytes >> 20) + " MiB";
  if (bytes % (1U << 10) == 0) return std::to_string(bytes >> 10) + " KiB";
  return std::to_string(bytes) + " B";
}

}  // namespace bench
