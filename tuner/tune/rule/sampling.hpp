#pragma once

// Which shapes are worth measuring, and which are worth checking.

#include "tuner/tune/rule/decision_tree.hpp"

namespace tuner {

// How often 2 divides the size, up to 4.
int halvings(std::int64_t size);

// In factors of two, and in how often 2 divides each size.
double shape_distance(const ShapeSet& shapes, const Problem& one, const Problem& other);

// Of `candidates`, those that are far from what the table has, and near where the leaves' choice
// for them would lose. With no leaves, they are only spread out.
std::vector<Shape> most_telling(const ShapeSet& shapes, std::vector<Shape> candidates,
                                const TimeTable& table, const std::vector<Leaf>& leaves,
                                std::size_t count);

// Along each size from `start`: the last shape that `allows` takes, and the first that it does not.
std::vector<Shape> where_it_ends(const ShapeSet& shapes, const Problem& start,
                                 const ShapeSet::Test& allows);

// The corners of the region, as far as `allows` goes from `inside`, and odd sizes just below the
// largest; and of listed shapes, the largest. None is larger than the largest shape of the set.
std::vector<Problem> edges_of(const ShapeSet& shapes, const Region& region, const Problem& inside,
                              const ShapeSet::Test& allows);

}  // namespace tuner
