#include "tuner/support/decode.hpp"

#include <iconv.h>

#include <cerrno>
#include <memory>
#include <system_error>

namespace tuner {

std::string decode_text(std::string bytes) {
  if (!bytes.starts_with("\xff\xfe") && !bytes.starts_with("\xfe\xff"))
    return bytes.erase(0, bytes.starts_with("\ufeff") ? 3 : 0);
  iconv_t opened = ::iconv_open("UTF-8//IGNORE", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(opened) == -1)
    throw std::system_error(errno, std::generic_category(), "cannot convert UTF-16");
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, ::iconv_close);
  std::string text(bytes.size() / 2 * 3, '\0');
  char* source = bytes.data();
  char* target = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  ::iconv(converter.get(), &source, &unread, &target, &room);
  return text.erase(text.size() - room);
}

}  // namespace tuner
