#include "base/settings.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/sizes.hpp"
#include "base/text.hpp"

namespace symheap::core {
namespace {

// Stores a value, or returns false if it is not accepted.
using Reader = bool (*)(Settings&, std::string_view value, const std::string& origin);

struct Setting {
  std::array<std::string_view, 4> names;  // The first that is set wins.
  std::string_view accepted;
  std::string_view meaning;
  Reader read;
};

template <auto kField>
bool read_size(Settings& settings, std::string_view value, const std::string& origin) {
  const auto bytes = parse_size(value);
  if (bytes) settings.*kField = {*bytes, origin};
  return bytes.has_value();
}

bool is_one_of(std::string_view value, std::initializer_list<std::string_view> words) {
  return std::ranges::contains(words, lower_case(value));
}

bool is_off(std::string_view value) { return is_one_of(value, {"0", "false", "no", "off"}); }

template <auto kField>
bool read_switch(Settings& settings, std::string_view value, const std::string& /*origin*/) {
  settings.*kField = !is_off(value);
  return true;
}

bool read_gpu_mapping(Settings& settings, std::string_view value, const std::string& origin) {
  settings.maps_gpus = {!is_off(value), origin};
  return is_off(value) || is_one_of(value, {"1", "true", "yes", "on"});
}

// Takes a number off the front, and any spaces after it.
template <class T>
std::optional<T> take_number(std::string_view& text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  T number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text = trim(text.substr(end - text.data()));
  return error == std::errc{} ? std::optional(number) : std::nullopt;
}

bool read_pes_per_node(Settings& settings, std::string_view value, const std::string& origin) {
  settings.pes_per_node = {take_number<int>(value).value_or(0), origin};
  return value.empty() && settings.pes_per_node->value > 0;
}

template <auto kField, int kLeastMilliseconds>
bool read_time(Settings& settings, std::string_view value, const std::string& /*origin*/) {
  const bool never = is_off(value) || is_one_of(value, {"never", "none"});
  const double number = never ? 0 : take_number<double>(value).value_or(-1);
  const double unit = never || is_one_of(value, {"", "s", "sec", "secs", "second", "seconds"}) ? 1e3
                      : is_one_of(value, {"m", "min", "mins", "minute", "minutes"}) ? 60e3
                      : is_one_of(value, {"h", "hour", "hours"})                    ? 3600e3
                                                                                    : NAN;
  const double time = number * unit;
  const bool valid = time == 0 || (time >= kLeastMilliseconds && time <= 1e9);
  if (valid) settings.*kField = std::chrono::milliseconds(std::llround(time));
  return valid;
}

bool read_interfaces(Settings& settings, std::string_view value, const std::string& /*origin*/) {
  settings.interfaces = value;
  return true;
}

bool read_memory(Settings& settings, std::string_view value, const std::string& origin) {
  std::string word = lower_case(value);
  std::ranges::replace(word, '_', '-');
  for (const MemoryKind kind : {MemoryKind::kGpu, MemoryKind::kGpuFixed, MemoryKind::kHost}) {
    if (word == name_of(kind)) settings.memory = {kind, origin};
  }
  return settings.memory.has_value();
}

constexpr std::array<std::string_view, 3> kStrategyNames{"tlsf", "buddy", "bump"};

bool read_strategy(Settings& settings, std::string_view value, const std::string& origin) {
  const auto* const found = std::ranges::find(kStrategyNames, lower_case(value));
  settings.strategy = {static_cast<StrategyKind>(found - kStrategyNames.begin()), origin};
  return found != kStrategyNames.end();
}

constexpr std::string_view kSize =
    "a size up to 32T, such as 1048576, 512M, 1.5g or 4GiB; K, M, G and T are powers of 1024";
constexpr std::string_view kTime =
    "seconds from 0.1 to 1000000, a time such as 5min or 1.5h, or 0 for never";
constexpr std::string_view kSwitch = "anything; 0, false, no and off turn it off";

constexpr std::array kTable{
    Setting{
        {"SHMEM_SYMMETRIC_SIZE", "SMA_SYMMETRIC_SIZE", "ROCSHMEM_HEAP_SIZE", "ROC_SHMEM_HEAP_SIZE"},
        kSize,
        "The heap's capacity on each PE. Unset, a growing heap takes memory until there is "
        "none left, and a fixed block has 1 GiB.",
        read_size<&Settings::heap_size>},
    Setting{{"NVSHMEM_SYMMETRIC_SIZE"},
            kSize,
            "The size of a fixed block, if no other size is set. A growing heap ignores it.",
            read_size<&Settings::fixed_heap_size>},
    Setting{{"SYMHEAP_MEMORY"},
            "gpu, gpu-fixed or host",
            "Where the heap lives. Unset, a program whose GPU code includes shmem.h gets gpu, and "
            "any other gets host. On AMD, gpu means gpu-fixed.",
            read_memory},
    Setting{{"SYMHEAP_STRATEGY"},
            "tlsf, buddy or bump",
            "How blocks are placed in every heap that names no strategy of its own. Unset, tlsf.",
            read_strategy},
    Setting{{"SYMHEAP_TIMEOUT"},
            kTime,
            "How long one wait, on the host or in a kernel, may last before the job ends. Unset, "
            "for ever.",
            read_time<&Settings::timeout, 100>},
    Setting{{"SYMHEAP_STALL_REPORT"},
            kTime,
            "How long one wait may last before the job prints who waits for what, and goes on. "
            "Unset, 60.",
            read_time<&Settings::stall_report, 100>},
    Setting{{"SYMHEAP_CHECK"},
            kSwitch,
            "Holds each host and stream call to the live blocks, fills freed blocks with 0xff, and "
            "lists leaks at finalize.",
            read_switch<&Settings::check>},
    Setting{{"SYMHEAP_PES_PER_NODE"},
            "a whole number from 1 up",
            "Makes each machine act as several nodes of at most this many PEs, with the network "
            "between them. For tests and debugging.",
            read_pes_per_node},
    Setting{{"SYMHEAP_MAP_GPUS"},
            "on or off",
            "With off, PEs reach each other's GPU heaps through the network even on one node, as "
            "they do where the GPUs have no peer access. Unset, on.",
            read_gpu_mapping},
    Setting{{"SYMHEAP_LINK_TIMEOUT"},
            "seconds from 1 to 1000000, a time such as 5min or 1.5h, or 0 for never",
            "How long a PE on another node may leave probes unanswered before the job ends. "
            "Unset, 20. Use 0 under a debugger.",
            read_time<&Settings::link_timeout, 1000>},
    Setting{
        {"SYMHEAP_INTERFACE", "NVSHMEM_BOOTSTRAP_UID_SOCK_IFNAME",
         "ROCSHMEM_BOOTSTRAP_SOCKET_IFNAME"},
        "starts of interface names, with commas; = in front for whole names, ^ for those to avoid",
        "Where a unique id listens. Unset, the first running interface that is no loopback or "
        "container bridge.",
        read_interfaces},
    Setting{{"SYMHEAP_START_TIMEOUT"},
            kTime,
            "How long an init with a unique id waits for all PEs. Unset, 300.",
            read_time<&Settings::start_timeout, 100>},
    Setting{{"SHMEM_VERSION", "SMA_VERSION"},
            kSwitch,
            "Prints the library's version at start-up.",
            read_switch<&Settings::print_version>},
    Setting{{"SHMEM_INFO", "SMA_INFO"},
            kSwitch,
            "Prints this table, and the values in force, at start-up.",
            read_switch<&Settings::print_info>},
    Setting{{"SHMEM_DEBUG", "SMA_DEBUG"},
            kSwitch,
            "Reports when a heap is created and when it grows.",
            read_switch<&Settings::debug>},
};

// Empty if the variable is not set; `NAME=` counts as not set.
std::string_view value_of(std::span<const std::string_view> environment, std::string_view name) {
  for (const std::string_view entry : environment) {
    if (!name.empty() && entry.starts_with(name) && entry.substr(name.size()).starts_with('=')) {
      return trim(entry.substr(name.size() + 1));
    }
  }
  return {};
}

// Prefixes are left out of the comparison, so that SYMHEAP_INFO leads to SHMEM_INFO.
std::string_view nearest_name(std::string_view unknown) {
  const auto stem = [](std::string_view name) {
    return lower_case(name.substr(name.find('_') + 1));
  };
  const std::string wanted = stem(unknown);
  const auto distance = [&](const Setting& setting) {
    std::size_t best = wanted.size() + 100;
    for (const std::string_view name : setting.names) {
      const std::string known = stem(name);
      if (known.empty()) continue;
      best = std::min(best, known.ends_with('_' + wanted) ? 1 : edit_distance(wanted, known));
    }
    return best;
  };
  return std::ranges::min_element(kTable, {}, distance)->names[0];
}

bool is_known(std::string_view name) {
  return std::ranges::any_of(
      kTable, [&](const Setting& setting) { return std::ranges::contains(setting.names, name); });
}

}  // namespace

std::string_view name_of(MemoryKind kind) {
  constexpr std::array<std::string_view, 3> kNames{"gpu", "gpu-fixed", "host"};
  return kNames.at(std::to_underlying(kind));
}

std::string_view name_of(StrategyKind kind) { return kStrategyNames.at(std::to_underlying(kind)); }

Settings parse_settings(std::span<const std::string_view> environment) {
  Settings settings;
  for (const Setting& setting : kTable) {
    for (const std::string_view name : setting.names) {
      const std::string_view value = value_of(environment, name);
      if (value.empty()) continue;
      const std::string origin = formatted("{}={}", name, printable(value));
      if (!setting.read(settings, value, origin)) {
        throw Error(formatted("{} is not valid. Accepted: {}", origin, setting.accepted));
      }
      settings.in_force.push_back(origin);
      break;
    }
  }
  for (const std::string_view entry : environment) {
    const std::string_view name = entry.substr(0, entry.find('='));
    if (lower_case(name).starts_with("symheap_") && !is_known(name)) {
      settings.warnings.push_back(formatted("{} is not a setting, and is ignored. Did you mean {}?",
                                            printable(name), nearest_name(name)));
    }
  }
  return settings;
}

Settings settings_from_environment() {
  std::vector<std::string_view> entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    entries.emplace_back(*entry);
  }
  return parse_settings(entries);
}

Settings settings_or_defaults() try { return settings_from_environment(); } catch (const Error&) {
  return {};
}

std::string settings_reference() {
  std::string table = "| Variable | Accepted | Meaning |\n|---|---|---|\n";
  for (const Setting& setting : kTable) {
    const auto* const end = std::ranges::find(setting.names, std::string_view{});
    table += formatted("| `{}` | {} | {} |\n", fmt::join(setting.names.begin(), end, "`, `"),
                       setting.accepted, setting.meaning);
  }
  return table;
}

}  // namespace symheap::core
