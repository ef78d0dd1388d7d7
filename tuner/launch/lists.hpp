#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace tuner::launch {

// A view of an array of constants.
template <class Item>
class Span {
 public:
  constexpr Span() = default;
  template <std::size_t count>
  constexpr Span(const Item (&items)[count]) : items_(items), size_(count) {}  // NOLINT

  [[nodiscard]] constexpr const Item* begin() const { return items_; }
  [[nodiscard]] constexpr const Item* end() const { return items_ + size_; }
  [[nodiscard]] constexpr std::size_t size() const { return size_; }
  constexpr const Item& operator[](std::size_t at) const { return items_[at]; }

 private:
  const Item* items_ = nullptr;
  std::size_t size_ = 0;
};

// As much of a vector as a plan needs, without the heap.
template <class Item, std::size_t capacity>
class FixedList {
 public:
  constexpr void clear() { size_ = 0; }
  constexpr void push_back(const Item& item) { items_[size_++] = item; }

  [[nodiscard]] constexpr const Item* begin() const { return items_.data(); }
  [[nodiscard]] constexpr const Item* end() const { return items_.data() + size_; }
  [[nodiscard]] constexpr bool empty() const { return size_ == 0; }
  constexpr Item& operator[](std::size_t at) { return items_[at]; }
  constexpr const Item& operator[](std::size_t at) const { return items_[at]; }

 private:
  std::array<Item, capacity == 0 ? 1 : capacity> items_{};
  std::size_t size_ = 0;
};

// How an exported header stores a schedule.
struct AsConstants {
  template <class Item>
  using List = Span<Item>;
  using Text = std::string_view;
};

}  // namespace tuner::launch
