// Stands in for ROCm's device library, which Debian has only for an older clang. Left undefined,
// these would be calls, and cost registers that a real build does not pay.
#pragma once

#define AMD_QUERY(name, x, y, z)                                                     \
  extern "C" __attribute__((device, always_inline, used)) inline unsigned long name( \
      unsigned axis) {                                                               \
    return axis == 0 ? (x) : axis == 1 ? (y) : (z);                                  \
  }
#define AMD_BUILTIN(name, builtin) AMD_QUERY(name, builtin##_x(), builtin##_y(), builtin##_z())

AMD_BUILTIN(__ockl_get_local_id, __builtin_amdgcn_workitem_id)
AMD_BUILTIN(__ockl_get_local_size, __builtin_amdgcn_workgroup_size)
AMD_BUILTIN(__ockl_get_group_id, __builtin_amdgcn_workgroup_id)
AMD_BUILTIN(__ockl_get_num_groups, __builtin_amdgcn_grid_size)

// HIP 5's headers still use a macro that clang has dropped.
#if defined(__GFX9__)
#define __AMDGCN_WAVEFRONT_SIZE 64  // NOLINT(bugprone-reserved-identifier)
#else
#define __AMDGCN_WAVEFRONT_SIZE 32  // NOLINT(bugprone-reserved-identifier)
#endif
