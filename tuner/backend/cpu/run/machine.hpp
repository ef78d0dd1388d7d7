#pragma once

#include <cstddef>
#include <string>

// What this process may use of the machine.
namespace tuner::cpu {

std::string processor_name();
std::size_t l2_bytes_per_core();
std::size_t page_bytes();

// Both heed the limits of the process's control group.
std::size_t total_memory();
std::size_t available_memory();

}  // namespace tuner::cpu
