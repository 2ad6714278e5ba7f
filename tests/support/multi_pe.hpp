// GoogleTest on several PEs: the first reports progress, and every one reports its own failures.
#pragma once

#include <gtest/gtest.h>

#include <iostream>

namespace symheap::test {

inline int run_tests_as(int rank) {
  struct FailurePrinter : testing::EmptyTestEventListener {
    explicit FailurePrinter(int pe) : pe(pe) {}
    void OnTestPartResult(const testing::TestPartResult& result) override {
      if (result.failed()) std::cerr << "PE " << pe << ": " << result << '\n';
    }
    int pe;
  };
  if (rank != 0) {
    auto& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new FailurePrinter(rank));
  }
  return RUN_ALL_TESTS();
}

}  // namespace symheap::test
