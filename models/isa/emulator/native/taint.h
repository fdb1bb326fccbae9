// Dynamic taint: which input bytes a run's observations depend on.
//
// A label is a node in a graph of unions over input bytes. Propagating one costs the same whatever
// the input's size, and each node is expanded at most once a run.
#pragma once

#include <array>
#include <bitset>
#include <memory_resource>
#include <unordered_map>

#include "image.h"

namespace rvz {

using Label = u32;  // 0 is clean, then one for each input byte, then the unions

class Taint {
 public:
  void start(const Image& image, bool enabled) {
    enabled_ = enabled;
    if (!enabled) return;
    image_ = &image;
    unions_.clear();
    written_.clear();
    may_be_written_.reset();
    exposed_.assign(image.input_size, 0);
  }

  Label join(Label a, Label b) {
    if (a == 0 || a == b) return b;
    if (b == 0) return a;
    unions_.push_back({a, b});
    return image_->input_size + unions_.size();
  }

  Label of_byte(u32 address) const {
    if (!enabled_) return 0;
    if (may_be_written_[address % may_be_written_.size()]) {
      if (auto found = written_.find(address); found != written_.end()) return found->second;
    }
    u32 first = 1;
    for (const Span& span : image_->inputs) {
      if (span.contains(address)) return first + address - span.address;
      first += span.size;
    }
    return 0;
  }

  Label of_bytes(u32 address, u32 size) {
    Label label = 0;
    for (u32 i = 0; enabled_ && i < size; ++i) label = join(label, of_byte(address + i));
    return label;
  }

  void set_byte(u32 address, Label label) {
    if (!enabled_) return;
    written_[address] = label;
    may_be_written_.set(address % may_be_written_.size());
  }

  void expose(Label label) {
    if (label == 0) return;
    for (stack_.assign(1, label); !stack_.empty();) {
      Label next = stack_.back();
      stack_.pop_back();
      if (next > image_->input_size) {
        auto& parts = unions_[next - image_->input_size - 1];
        if (parts[0] != 0) stack_.insert(stack_.end(), parts.begin(), parts.end());
        parts[0] = 0;
      } else {
        exposed_[next - 1] = 0xff;
      }
    }
  }

  // 0xff for each input byte that the last tainted run exposed.
  const std::vector<u8>& exposed() const { return exposed_; }

 private:
  bool enabled_ = false;
  const Image* image_ = nullptr;
  std::vector<std::array<Label, 2>> unions_;
  std::pmr::unsynchronized_pool_resource pool_;
  std::pmr::unordered_map<u32, Label> written_{&pool_};
  std::bitset<4096> may_be_written_;
  std::vector<u8> exposed_;
  std::vector<Label> stack_;
};

}  // namespace rvz
