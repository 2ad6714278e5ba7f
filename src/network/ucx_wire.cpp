// The wire on UCP: one worker, active messages, and endpoints for each peer on first use.
#include <ucp/api/ucp.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <ranges>
#include <unordered_map>

#include "base/environment.hpp"
#include "base/format.hpp"
#include "network/ucx_memory.hpp"
#include "network/wire.hpp"

namespace symheap::core {
namespace {

constexpr unsigned kHandlerId = 0;

void check_ucx(ucs_status_t status, std::string_view action) {
  if (status != UCS_OK) throw Error(formatted("{}: {}", action, ucs_status_string(status)));
}

template <class Handle, class Release>
auto own(Handle* handle, Release release) {
  return std::shared_ptr<Handle>(handle, std::move(release));
}

class UcxWire final : public Wire {
 public:
  UcxWire() {
    // A batch then fits in one segment, where larger ones were slower, and connecting to a peer
    // that is gone holds up nothing. The names that ucp_config_modify takes for these differ
    // between releases.
    const Undo segments =
        default_environment({{"UCX_TCP_TX_SEG_SIZE", "132k"}, {"UCX_TCP_RX_SEG_SIZE", "132k"}});
    const Undo connects = default_environment({{"UCX_TCP_CONN_NB", "y"}});

    ucp_params_t features{};
    features.field_mask = UCP_PARAM_FIELD_FEATURES;
    features.features = UCP_FEATURE_AM | UCP_FEATURE_RMA | UCP_FEATURE_WAKEUP;
    ucp_context_h context = nullptr;
    check_ucx(ucp_init(&features, nullptr, &context),
              "starting UCX (check UCX_TLS and UCX_NET_DEVICES)");
    context_ = own(context, ucp_cleanup);
    gpu_memory_ = gpu_memory_for_one_sided(context);

    ucp_worker_params_t threads{};
    threads.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE;
    threads.thread_mode = UCS_THREAD_MODE_SERIALIZED;
    ucp_worker_h worker = nullptr;
    check_ucx(ucp_worker_create(context, &threads, &worker), "creating a UCX worker");
    worker_ = own(worker, ucp_worker_destroy);
    check_ucx(ucp_worker_get_efd(worker, &descriptor_), "asking UCX for wake-ups");

    ucp_am_handler_param_t handler{};
    handler.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_CB |
                         UCP_AM_HANDLER_PARAM_FIELD_ARG | UCP_AM_HANDLER_PARAM_FIELD_FLAGS;
    handler.flags = UCP_AM_FLAG_WHOLE_MSG;
    handler.id = kHandlerId;
    handler.cb = on_message;
    handler.arg = this;
    check_ucx(ucp_worker_set_am_recv_handler(worker, &handler), "listening to UCX");
  }

  // What has not left within a second never will.
  ~UcxWire() override {
    listener_ = nullptr;
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
    while (!pending_.empty() && std::chrono::steady_clock::now() < deadline) progress();
    ucp_request_param_t force{};
    force.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS;
    force.flags = UCP_EP_CLOSE_FLAG_FORCE;
    // The others cannot be closed by force, and go with the worker.
    for (const auto& [pe, endpoint] : endpoints_[kMessages]) {
      void* request = ucp_ep_close_nbx(endpoint, &force);
      if (!UCS_PTR_IS_PTR(request)) continue;
      while (ucp_request_check_status(request) == UCS_INPROGRESS) progress();
      ucp_request_free(request);
    }
    // Its end cancels what is still pending, and keys must go before it.
    for (auto& [request, pending] : pending_) pending.done = nullptr;
    worker_.reset();
  }

  [[nodiscard]] std::vector<char> address() const {
    ucp_worker_attr_t attributes{};
    attributes.field_mask = UCP_WORKER_ATTR_FIELD_ADDRESS | UCP_WORKER_ATTR_FIELD_ADDRESS_FLAGS;
    attributes.address_flags = UCP_WORKER_ADDRESS_FLAG_NET_ONLY;
    check_ucx(ucp_worker_query(worker_.get(), &attributes), "asking for UCX's address");
    const Undo release([&] { ucp_worker_release_address(worker_.get(), attributes.address); });
    const auto* bytes = reinterpret_cast<const char*>(attributes.address);
    return {bytes, bytes + attributes.address_length};
  }

  void learn_addresses(Exchange& world, std::vector<char> mine) {
    address_bytes_ = std::ranges::max(world.gather(mine.size()));
    mine.resize(address_bytes_);
    addresses_.resize(address_bytes_ * world.size());
    world.all_gather(addresses_.data(), mine.data(), address_bytes_);
  }

  void listen(Listener& listener) override { listener_ = &listener; }

  void send(int pe, OwnedMessage message) override {
    ucp_ep_h endpoint = endpoint_to(pe, kMessages);
    if (endpoint == nullptr) return;
    ucp_request_param_t parameters = with_callback();
    parameters.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS;
    parameters.flags = UCP_AM_SEND_FLAG_EAGER;
    void* request = ucp_am_send_nbx(endpoint, kHandlerId, nullptr, 0, message->bytes.data(),
                                    message->size, &parameters);
    follow(request, {pe, std::move(message), nullptr});
  }

  bool progress() override { return ucp_worker_progress(worker_.get()) != 0; }

  int arm() override {
    const ucs_status_t status = ucp_worker_arm(worker_.get());
    if (status == UCS_ERR_BUSY) return -1;
    check_ucx(status, "asking UCX for a wake-up");
    return descriptor_;
  }

  [[nodiscard]] bool is_one_sided_on(bool gpu_memory) const override {
    return !gpu_memory || gpu_memory_.has_value();
  }

  Registration register_memory(char* address, std::size_t bytes, bool on_gpu) override {
    ucp_mem_map_params_t memory{};
    memory.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                        UCP_MEM_MAP_PARAM_FIELD_MEMORY_TYPE;
    memory.address = address;
    memory.length = bytes;
    memory.memory_type = type_of(on_gpu);
    ucp_mem_h handle = nullptr;
    if (ucp_mem_map(context_.get(), &memory, &handle) != UCS_OK) return {};
    Registration registration{
        own(handle,
            [context = context_](ucp_mem_h mapped) { ucp_mem_unmap(context.get(), mapped); }),
        {}};
    void* key = nullptr;
    std::size_t key_bytes = 0;
    if (ucp_rkey_pack(context_.get(), handle, &key, &key_bytes) != UCS_OK) return {};
    const Undo release([key] { ucp_rkey_buffer_release(key); });
    registration.key.assign(static_cast<char*>(key), static_cast<char*>(key) + key_bytes);
    return registration;
  }

  std::shared_ptr<void> open_key(int pe, std::span<const char> key) override {
    ucp_ep_h endpoint = endpoint_to(pe, kTransfers);
    ucp_rkey_h opened = nullptr;
    if (endpoint == nullptr || ucp_ep_rkey_unpack(endpoint, key.data(), &opened) != UCS_OK)
      return nullptr;
    return own(opened, ucp_rkey_destroy);
  }

  void transfer(const OneSided& o, std::function<void()> done) override {
    ucp_ep_h endpoint = endpoint_to(o.pe, kTransfers);
    auto* const key = static_cast<ucp_rkey_h>(o.key);
    const ucp_request_param_t plain = with_callback();
    ucp_request_param_t typed = plain;
    typed.op_attr_mask |= UCP_OP_ATTR_FIELD_MEMORY_TYPE;
    typed.memory_type = type_of(o.local_on_gpu);
    if (!o.is_put) {
      return follow(ucp_get_nbx(endpoint, o.local, o.bytes, o.remote, key, &typed),
                    {o.pe, nullptr, std::move(done)});
    }
    void* put = ucp_put_nbx(endpoint, o.local, o.bytes, o.remote, key, &typed);
    follow(put, {o.pe, nullptr, nullptr});
    if (UCS_PTR_IS_ERR(put)) return;  // The flush would succeed, and pass the put off as done.
    follow(ucp_ep_flush_nbx(endpoint, &plain), {o.pe, nullptr, std::move(done)});
  }

 private:
  // An endpoint that reports its peer's failure copies every put over TCP, and on some cards. So
  // transfers have one of their own. Both sides make it second, which is how UCX pairs them.
  enum Use : std::uint8_t { kMessages, kTransfers };

  struct Pending {
    int pe;
    OwnedMessage message;
    std::function<void()> done;
  };

  [[nodiscard]] ucs_memory_type_t type_of(bool on_gpu) const {
    return on_gpu ? gpu_memory_.value_or(UCS_MEMORY_TYPE_UNKNOWN) : UCS_MEMORY_TYPE_HOST;
  }

  void lose(int pe, ucs_status_t status) {
    if (listener_ != nullptr) listener_->on_lost(pe, ucs_status_string(status));
  }

  // Null if there can be none.
  ucp_ep_h endpoint_to(int pe, Use use) {
    auto& endpoints = endpoints_[use];
    if (const auto known = endpoints.find(pe); known != endpoints.end()) return known->second;
    ucp_ep_params_t peer{};
    peer.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE |
                      UCP_EP_PARAM_FIELD_ERR_HANDLER;
    peer.address = reinterpret_cast<const ucp_address_t*>(addresses_.data() + pe * address_bytes_);
    peer.err_mode = use == kMessages ? UCP_ERR_HANDLING_MODE_PEER : UCP_ERR_HANDLING_MODE_NONE;
    peer.err_handler = {on_failure, this};
    ucp_ep_h endpoint = nullptr;
    if (const ucs_status_t status = ucp_ep_create(worker_.get(), &peer, &endpoint);
        status != UCS_OK) {
      lose(pe, status);
      return nullptr;
    }
    return endpoints[pe] = endpoint;
  }

  ucp_request_param_t with_callback() {
    ucp_request_param_t parameters{};
    parameters.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA;
    parameters.cb.send = on_complete;
    parameters.user_data = this;
    return parameters;
  }

  void follow(void* request, Pending pending) {
    if (UCS_PTR_IS_PTR(request)) {
      pending_.emplace(request, std::move(pending));
    } else {
      conclude(pending, UCS_PTR_STATUS(request));
    }
  }

  void conclude(const Pending& pending, ucs_status_t status) {
    if (status != UCS_OK) return lose(pending.pe, status);
    if (pending.done && listener_ != nullptr) pending.done();
  }

  static void on_complete(void* request, ucs_status_t status, void* self) {
    auto& wire = *static_cast<UcxWire*>(self);
    wire.conclude(wire.pending_.extract(request).mapped(), status);
    ucp_request_free(request);
  }

  static void on_failure(void* self, ucp_ep_h endpoint, ucs_status_t status) {
    auto& wire = *static_cast<UcxWire*>(self);
    for (const auto& [pe, known] : std::views::join(wire.endpoints_)) {
      if (known == endpoint) wire.lose(pe, status);
    }
  }

  static ucs_status_t on_message(void* self, const void* /*header*/, std::size_t /*header_bytes*/,
                                 void* data, std::size_t bytes, const ucp_am_recv_param_t* how) {
    Listener* listener = static_cast<UcxWire*>(self)->listener_;
    const bool has_data = (how->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV) == 0;
    if (listener != nullptr) listener->on_message({static_cast<char*>(data), has_data ? bytes : 0});
    return UCS_OK;
  }

  std::shared_ptr<ucp_context> context_;
  std::shared_ptr<ucp_worker> worker_;
  std::optional<ucs_memory_type_t> gpu_memory_;
  int descriptor_ = -1;
  std::vector<char> addresses_;
  std::size_t address_bytes_ = 0;
  std::array<std::unordered_map<int, ucp_ep_h>, 2> endpoints_;
  std::unordered_map<void*, Pending> pending_;
  Listener* listener_ = nullptr;
};

}  // namespace

std::unique_ptr<Wire> open_ucx(Exchange& world) {
  std::unique_ptr<UcxWire> wire;
  std::vector<char> address;
  world.together([&] {
    wire = std::make_unique<UcxWire>();
    address = wire->address();
  });
  wire->learn_addresses(world, std::move(address));
  return wire;
}

}  // namespace symheap::core
