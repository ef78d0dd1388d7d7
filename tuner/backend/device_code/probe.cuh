// Turns types into names from which the host can read their sizes: see probed_type.cpp.

template <class T, unsigned long long bytes, unsigned long long element_bytes, bool is_enum>
struct tuner_type;
template <class... Types>
struct tuner_list;

template <class T, class = void>
struct tuner_size {  // Of void, or of an incomplete type.
  static constexpr unsigned long long value = 0;
};
template <class T>
struct tuner_size<T, decltype(void(sizeof(T[1])))> {
  static constexpr unsigned long long value = sizeof(T);
};

template <class T>
struct tuner_element {
  using type = T;
};
template <class T>
struct tuner_element<T*> {
  using type = T;
};

template <class T>
using tuner_describe =
    tuner_type<T, sizeof(T), tuner_size<typename tuner_element<T>::type>::value, __is_enum(T)>;

template <class Kernel>
struct tuner_signature;
template <class... Parameters>
struct tuner_signature<void (*)(Parameters...)> {
  using type = tuner_list<tuner_describe<Parameters>...>;
};

// The code that uses this comes after the user's macros, one of which may be named `type`.
template <class Kernel>
using tuner_parameters = typename tuner_signature<Kernel>::type;

// Overloads on these are tried from the highest rank down.
template <int rank>
struct tuner_rank : tuner_rank<rank - 1> {};
template <>
struct tuner_rank<0> {};
