#pragma once

#include <concepts>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

// std::is_copy_constructible says yes for a container whatever it holds, and then the copy does not
// compile. So a future also asks what a result holds. A `value_type` alone does not say that: a
// handle, a view or a std::expected<void, E> has one too.
namespace ctlpool::detail {

template <class T>
concept HasCompleteValueType = requires { sizeof(typename T::value_type); };

/// A container's elements are constant when it is. A handle's are not.
template <class T>
concept OwnsElements = requires { typename T::allocator_type; } || requires {
  typename T::container_type;
} || requires(T& owner, const T& view) {
  requires !std::same_as<decltype(*owner.begin()), decltype(*view.begin())>;
} || requires(T& owner, const T& view) {
  requires !std::same_as<decltype(*owner), decltype(*view)>;
};

/// It has room for its value, and that value's own claim may be all that makes it copyable.
template <class T>
concept MayWrapValue = sizeof(T) >= sizeof(typename T::value_type) &&
                       std::is_copy_constructible_v<typename T::value_type>;

template <class T>
concept LikeExpected = requires { typename T::unexpected_type; };

template <class T> struct PartsOf : std::type_identity<std::tuple<>> {};
template <class... Parts>
struct PartsOf<std::tuple<Parts...>> : std::type_identity<std::tuple<Parts...>> {};
template <class... Parts> struct PartsOf<std::variant<Parts...>> : PartsOf<std::tuple<Parts...>> {};
template <class First, class Second>
struct PartsOf<std::pair<First, Second>> : PartsOf<std::tuple<First, Second>> {};
template <HasCompleteValueType T>
  requires(!LikeExpected<T> && (OwnsElements<T> || MayWrapValue<T>))
struct PartsOf<T> : PartsOf<std::tuple<typename T::value_type>> {};
template <LikeExpected T>
struct PartsOf<T>
    : PartsOf<std::tuple<
          std::conditional_t<std::is_void_v<typename T::value_type>, int, typename T::value_type>,
          typename T::error_type>> {};

/// `Outer` are the types that hold T. A tree is among its own.
template <class T, class... Outer> constexpr bool is_copyable() {
  if constexpr (!std::is_class_v<T> || !std::is_copy_constructible_v<T> ||
                std::is_trivially_copyable_v<T> || (std::same_as<T, Outer> || ...)) {
    return std::is_copy_constructible_v<T>;
  } else {
    return []<class... Parts>(std::type_identity<std::tuple<Parts...>>) {
      return (is_copyable<std::remove_cv_t<Parts>, T, Outer...>() && ...);
    }(std::type_identity<typename PartsOf<T>::type>());
  }
}

} // namespace ctlpool::detail
