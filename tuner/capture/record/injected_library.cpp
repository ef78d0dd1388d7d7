#include "tuner/capture/record/injected_library.hpp"

#ifdef TUNER_INJECTED_LIBRARY
#define TUNER_LIBRARY_BYTES ".incbin \"" TUNER_INJECTED_LIBRARY "\"\n"
#else
#define TUNER_LIBRARY_BYTES ""
#endif

asm(".pushsection .rodata\ntuner_injected_begin:\n" TUNER_LIBRARY_BYTES
    "tuner_injected_end:\n.popsection");

extern "C" [[gnu::visibility("hidden")]] const char tuner_injected_begin[], tuner_injected_end[];

namespace tuner::capture {

std::string_view injected_library() { return {tuner_injected_begin, tuner_injected_end}; }

}  // namespace tuner::capture
