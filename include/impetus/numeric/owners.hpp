#pragma once

#include <impetus/numeric/config.hpp>
#include <utility>
#include <vector>

// Values on the heap. Every program compiles these for several types, in a small part of the time
// that std::vector and std::unique_ptr take.
namespace impetus::detail {

/// An array whose length is chosen at run time. Assigning one of the same length allocates nothing.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  IMPETUS_DETAIL_NOINLINE explicit Buffer(Index size)
      : items_(size > 0 ? new T[size]() : nullptr), size_(size) {}
  IMPETUS_DETAIL_NOINLINE Buffer(const Buffer& other) : Buffer(other.size_) { *this = other; }
  Buffer(Buffer&& other) noexcept { swap(other); }
  IMPETUS_DETAIL_NOINLINE Buffer& operator=(const Buffer& other) {
    if (size_ != other.size_) Buffer(other.size_).swap(*this);
    for (Index k = 0; k < size_; ++k) items_[k] = other.items_[k];
    return *this;
  }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  IMPETUS_DETAIL_NOINLINE ~Buffer() { delete[] items_; }

  Index size() const { return size_; }
  T* data() { return items_; }
  const T* data() const { return items_; }
  T& operator[](Index k) { return items_[k]; }
  const T& operator[](Index k) const { return items_[k]; }

  void swap(Buffer& other) noexcept {
    std::swap(items_, other.items_);
    std::swap(size_, other.size_);
  }

 private:
  T* items_ = nullptr;
  Index size_ = 0;
};

/// Owns an object of a class derived from `Base`, or none, and copies it by its member `clone()`.
template <class Base>
class Cloned {
 public:
  Cloned() = default;
  explicit Cloned(Base* made) : object_(made) {}
  Cloned(const Cloned& other) : object_(other ? other->clone() : nullptr) {}
  Cloned(Cloned&& other) noexcept : object_(other.object_) { other.object_ = nullptr; }
  Cloned& operator=(Cloned other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  IMPETUS_DETAIL_NOINLINE ~Cloned() { delete object_; }

  explicit operator bool() const { return object_ != nullptr; }
  Base* get() const { return object_; }
  Base* operator->() const { return object_; }
  Base& operator*() const { return *object_; }

 private:
  Base* object_ = nullptr;
};

/// `std::vector<T>` inside a template on `Key`. If its type did not depend on that, every program
/// would compile it, and all that the template does with it.
template <class T, int Key>
using LazyVector = std::vector<std::conditional_t<(Key >= 0), T, void>>;

/// An address that stands for a type, also in a program that is built without RTTI.
template <class T>
inline char type_tag = 0;

}  // namespace impetus::detail
