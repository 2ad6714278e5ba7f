#include "base/waits.hpp"

#include <mutex>

#include "base/spin_lock.hpp"

namespace symheap::core {
namespace {

constinit thread_local const char* routine_of_thread = "the library";
constinit SpinLock list_lock;
constinit Waiting* first_wait = nullptr;

}  // namespace

void note_routine(const char* routine) {
  if (routine != nullptr) routine_of_thread = routine;
}

void Waiting::list() {
  wait_.routine = routine_of_thread;
  const std::scoped_lock lock(list_lock);
  next_ = first_wait;
  if (next_ != nullptr) next_->link_ = &next_;
  link_ = &first_wait;
  first_wait = this;
}

void Waiting::unlist() {
  const std::scoped_lock lock(list_lock);
  *link_ = next_;
  if (next_ != nullptr) next_->link_ = link_;
}

void Waiting::edit(const std::function<void(Wait&)>& change) {
  if (wait_.routine == nullptr) list();
  const std::scoped_lock lock(list_lock);
  change(wait_);
}

void Waiting::for_each(const std::function<void(Wait&)>& visit) {
  const std::scoped_lock lock(list_lock);
  for (Waiting* one = first_wait; one != nullptr; one = one->next_) visit(one->wait_);
}

}  // namespace symheap::core
