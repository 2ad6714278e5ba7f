// Times rows on all PEs together, and prints each one's median and spread. MPI, not the library
// under test, keeps the PEs in step.
#pragma once

#include <cstddef>
#include <functional>
#include <regex>
#include <string>
#include <vector>

namespace bench {

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = kKiB * kKiB;

struct Options {
  std::string filter;
  std::string memory;
  std::string json;
  std::string plot;
  int samples = 5;
  unsigned seed = 1;
  std::size_t largest = 256 * kMiB;
  bool quick = false;
  bool team_heap = false;
  bool network = false;
};

struct Unit {
  const char* name;
  bool is_rate;  // The figure is the work over the time, not the time over the work.
  double scale;
};

inline constexpr Unit kMicroseconds{"us", false, 1e6};
inline constexpr Unit kGigabytesPerSecond{"GB/s", true, 1e-9};
inline constexpr Unit kMillionsPerSecond{"M/s", true, 1e-6};

struct Row {
  std::string part;    // Of the report.
  std::string series;  // The rows that differ only in size.
  std::size_t bytes = 0;
  std::string note{};
  std::size_t traffic = 0;  // The least that a call must read and write.

  [[nodiscard]] std::string name() const;
};

struct Result {
  Row row;
  std::string unit;
  double median;
  double least;
  double most;
};

class Harness {
 public:
  explicit Harness(Options options);

  [[nodiscard]] int me() const { return me_; }
  [[nodiscard]] int pes() const { return pes_; }
  [[nodiscard]] int right() const { return (me_ + 1) % pes_; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const std::vector<Result>& results() const { return results_; }

  [[nodiscard]] bool wants(const std::string& row) const;
  [[nodiscard]] int repeats(std::size_t full) const;
  static void meet();
  static bool all_agree(bool mine);

  // Calls `sample`, which returns seconds, to warm up and then for each sample. The slowest PE
  // counts.
  void measure(const std::string& row, const Unit& unit, double work,
               const std::function<double()>& sample);

  // Finds how many repeats make a sample long enough, and measures one call. Returns its seconds.
  double time(const Row& row, const std::function<double(int repeats)>& sample);

  // For what can be measured only once. The largest value of any PE counts.
  void record(const std::string& row, const char* unit, double value);

  // Ends the job if the data that a row moved is wrong.
  void verify(const std::string& row, bool right) const;

  // If any PE's data is wrong, drops the last row, and fails the job at its end.
  void keep_last_if(bool right);
  [[nodiscard]] bool has_failed() const { return has_failed_; }

 private:
  void take_samples(const Row& row, const Unit& unit, double work, int samples,
                    const std::function<double()>& sample);
  void report(const Row& row, const char* unit, std::vector<double> figures);

  Options options_;
  std::regex filter_;
  int me_ = 0;
  int pes_ = 0;
  bool has_failed_ = false;
  std::vector<Result> results_;
};

double seconds_of(const std::function<void()>& action);
std::string size_label(std::size_t bytes);

// Each library defines these in its own start-up file.
extern const char* const kLibraryName;
void start_library(const Options& options);  // Includes a first allocation.
void stop_library();

void run_rows(Harness& harness, bool gpu_heap);

// In builds with a GPU back end.
bool select_gpu(int rank);
double gpu_mebibytes_used();

}  // namespace bench
