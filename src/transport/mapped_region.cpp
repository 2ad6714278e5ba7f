#include "transport/mapped_region.hpp"

#include <algorithm>
#include <iterator>
#include <optional>

#include "transport/descriptor_socket.hpp"

namespace symheap::core {

MappedRegion::MappedRegion(Exchange& exchange, const MakeSource& make_source, std::size_t header,
                           std::size_t capacity, std::size_t initial)
    : shape_{exchange.rank(), exchange.size(), round_up(header, kCommitStep),
             round_up(std::max<std::size_t>(capacity, 1), kCommitStep)} {
  exchange.together([&] { source_ = make_source(shape_); });
  grow(exchange,
       source_->grows() ? std::clamp<std::size_t>(initial, 1, shape_.capacity) : shape_.capacity);
  alignment_ = std::ranges::min(exchange.gather(source_->alignment()));
  for (int rank = 0; rank < shape_.size; ++rank) {
    to_peer_.push_back(source_->base(rank) - source_->base(shape_.rank));
  }
}

void MappedRegion::grow(Exchange& exchange, std::size_t bytes) {
  const std::size_t end = shape_.header + round_up(bytes, kCommitStep);
  if (end <= mapped_) return;
  const std::size_t added = end - mapped_;
  exchange.together([&] { source_->check_room(added); });

  Piece piece;
  std::optional<DescriptorSocket> socket;
  struct Offer {
    DescriptorSocket::Address address;
    decltype(Share::handle) handle;
  } offer{};
  exchange.together([&] {
    piece = source_->commit(mapped_, added);
    offer = {socket.emplace().address(), piece.share.handle};
  });
  const std::vector<Offer> offers = exchange.gather(offer);

  // Round k sends to the PE k ahead, and maps what the round before has sent. Meeting between
  // rounds means that no socket call can block, that messages arrive in order, and that few
  // descriptors are open at once.
  std::vector<Undo> attached;
  for (int round = 1; round <= shape_.size; ++round) {
    exchange.together([&] {
      const bool by_descriptor = static_cast<bool>(piece.share.descriptor);
      if (round < shape_.size && by_descriptor) {
        socket->send(offers[(shape_.rank + round) % shape_.size].address, piece.share.descriptor);
      }
      if (round == 1) return;
      const int peer = (shape_.rank + shape_.size - (round - 1)) % shape_.size;
      const Share share{by_descriptor ? socket->receive(offers[peer].address) : Descriptor(),
                        offers[peer].handle};
      attached.push_back(source_->attach(peer, mapped_, added, share));
    });
  }
  own_.push_back(std::move(piece.mapping));
  std::ranges::move(attached, std::back_inserter(peers_));
  mapped_ = end;
}

void MappedRegion::detach(Exchange& exchange) {
  peers_.clear();
  exchange.meet();
}

}  // namespace symheap::core
