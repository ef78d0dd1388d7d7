#pragma once

#include <string>

namespace tuner {

// "2,695", "31.2".
std::string rate_text(double rate);
// "80%", "4.5%", "99.6%".
std::string percent_text(double fraction);
// "1.55x", "263x".
std::string factor_text(double factor);
// "41.0 mJ" from 0.041 and "J".
std::string quantity_text(double amount, std::string_view unit);

}  // namespace tuner
