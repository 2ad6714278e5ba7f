// Passes file descriptors between the processes of one user on one node. It never blocks.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include "base/owner.hpp"

namespace symheap::core {

class DescriptorSocket {
 public:
  struct Address {
    sockaddr_un name;
    socklen_t length;
  };

  // Binds a fresh abstract name, which leaves no file behind.
  DescriptorSocket();

  [[nodiscard]] const Address& address() const { return address_; }
  void send(const Address& to, const Descriptor& descriptor) const;

  // Takes the descriptor that `from` has already sent. Messages from anyone else are dropped.
  [[nodiscard]] Descriptor receive(const Address& from) const;

 private:
  Descriptor socket_;
  Address address_{};
};

}  // namespace symheap::core
