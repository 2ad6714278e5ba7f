// UCP also reports GPU memory that it only copies through the host, as over TCP. Those copies could
// wait behind the program's streams, so UCT is asked whether a network device registers it.
#include "network/ucx_memory.hpp"

#include <uct/api/uct.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "base/owner.hpp"

namespace symheap::core {
namespace {

std::uint64_t types_of_network_domain(uct_component_h component, const char* name) {
  uct_md_config_t* config = nullptr;
  if (uct_md_config_read(component, nullptr, nullptr, &config) != UCS_OK) return 0;
  const Undo release_config([config] { uct_config_release(config); });
  uct_md_h domain = nullptr;
  if (uct_md_open(component, name, config, &domain) != UCS_OK) return 0;
  const Undo close([domain] { uct_md_close(domain); });
  uct_tl_resource_desc_t* devices = nullptr;
  unsigned count = 0;
  if (uct_md_query_tl_resources(domain, &devices, &count) != UCS_OK) return 0;
  const Undo release_devices([devices] { uct_release_tl_resource_list(devices); });
  uct_md_attr_t attributes{};
  const bool is_network = std::ranges::contains(std::span(devices, count), UCT_DEVICE_TYPE_NET,
                                                &uct_tl_resource_desc_t::dev_type);
  return is_network && uct_md_query(domain, &attributes) == UCS_OK ? attributes.cap.reg_mem_types
                                                                   : 0;
}

std::uint64_t types_of_network_domains() {
  uct_component_h* components = nullptr;
  unsigned count = 0;
  if (uct_query_components(&components, &count) != UCS_OK) return 0;
  const Undo release([components] { uct_release_component_list(components); });
  std::uint64_t types = 0;
  for (uct_component_h component : std::span(components, count)) {
    uct_component_attr_t attributes{};
    attributes.field_mask = UCT_COMPONENT_ATTR_FIELD_MD_RESOURCE_COUNT;
    if (uct_component_query(component, &attributes) != UCS_OK) continue;
    std::vector<uct_md_resource_desc_t> domains(attributes.md_resource_count);
    attributes.field_mask = UCT_COMPONENT_ATTR_FIELD_MD_RESOURCES;
    attributes.md_resources = domains.data();
    if (domains.empty() || uct_component_query(component, &attributes) != UCS_OK) continue;
    for (const uct_md_resource_desc_t& domain : domains)
      types |= types_of_network_domain(component, domain.md_name);
  }
  return types;
}

// Before 1.18 UCX misses cuMemUnmap, and would go on using a trimmed piece's registration.
bool notices_unmapping() {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  ucp_get_version(&major, &minor, &release);
  return major > 1 || minor >= 18;
}

}  // namespace

std::optional<ucs_memory_type_t> gpu_memory_for_one_sided(ucp_context_h context) {
  ucp_context_attr_t attributes{};
  attributes.field_mask = UCP_ATTR_FIELD_MEMORY_TYPES;
  if (ucp_context_query(context, &attributes) != UCS_OK) return std::nullopt;
  for (const ucs_memory_type_t type : {UCS_MEMORY_TYPE_CUDA, UCS_MEMORY_TYPE_ROCM}) {
    if (type == UCS_MEMORY_TYPE_CUDA && !notices_unmapping()) continue;
    if ((attributes.memory_types >> type & 1) != 0 && (types_of_network_domains() >> type & 1) != 0)
      return type;
  }
  return std::nullopt;
}

}  // namespace symheap::core
