#include "transport/descriptor_socket.hpp"

#include <array>
#include <cstring>

#include "base/error.hpp"

namespace symheap::core {
namespace {

// A one-byte datagram, with room for the sender's credentials and a descriptor.
struct Message {
  explicit Message(DescriptorSocket::Address& peer) {
    header.msg_name = &peer.name;
    header.msg_namelen = peer.length;
    header.msg_iov = &data;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    header.msg_controllen = control.size();
  }
  Message(const Message&) = delete;
  Message& operator=(const Message&) = delete;

  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred)) + CMSG_SPACE(sizeof(int))> control{};
  msghdr header{};
};

}  // namespace

DescriptorSocket::DescriptorSocket()
    : socket_(check_system(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
                           "opening a socket")) {
  const int on = 1;
  check_system(setsockopt(socket_.get(), SOL_SOCKET, SO_PASSCRED, &on, sizeof on),
               "asking for senders' credentials");
  address_ = {{AF_UNIX, {}}, sizeof address_.name};
  auto* name = reinterpret_cast<sockaddr*>(&address_.name);
  check_system(bind(socket_.get(), name, sizeof(sa_family_t)), "naming a socket");
  check_system(getsockname(socket_.get(), name, &address_.length), "reading a socket's name");
}

void DescriptorSocket::send(const Address& to, const Descriptor& descriptor) const {
  Address peer = to;
  Message message(peer);
  message.header.msg_controllen = CMSG_SPACE(sizeof(int));
  auto* rights = reinterpret_cast<cmsghdr*>(message.control.data());
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  rights->cmsg_len = CMSG_LEN(sizeof(int));
  const int number = descriptor.get();
  std::memcpy(CMSG_DATA(rights), &number, sizeof number);
  check_system(sendmsg(socket_.get(), &message.header, MSG_NOSIGNAL),
               "sending memory to a peer (are all PEs in one network namespace?)");
}

Descriptor DescriptorSocket::receive(const Address& from) const {
  for (;;) {
    Address sender{{}, sizeof sender.name};
    Message message(sender);
    check_system(recvmsg(socket_.get(), &message.header, MSG_CMSG_CLOEXEC),
                 "receiving a peer's memory");
    Descriptor descriptor;
    ucred credentials{0, static_cast<uid_t>(-1), 0};
    for (cmsghdr* part = CMSG_FIRSTHDR(&message.header); part != nullptr;
         part = CMSG_NXTHDR(&message.header, part)) {
      if (part->cmsg_type == SCM_CREDENTIALS) {
        std::memcpy(&credentials, CMSG_DATA(part), sizeof credentials);
        continue;
      }
      for (std::size_t at = 0; CMSG_LEN(at + sizeof(int)) <= part->cmsg_len; at += sizeof(int)) {
        int number = -1;
        std::memcpy(&number, CMSG_DATA(part) + at, sizeof number);
        descriptor = Descriptor(number);
      }
    }
    if (credentials.uid != getuid() || message.header.msg_namelen != from.length ||
        std::memcmp(&sender.name, &from.name, from.length) != 0) {
      continue;
    }
    if (!descriptor) throw Error("receiving a peer's memory: too many open files");
    return descriptor;
  }
}

}  // namespace symheap::core
