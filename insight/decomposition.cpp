#include "insight/decomposition.hpp"

namespace scout {

bool is_uneven_decomposition(std::span<const LateAndOthers> functions) {
  constexpr double substantial = 0.03;  // of the others' work
  constexpr double most_work = 0.7;
  const LateAndOthers all = sum_of(functions);
  // Of ranks that do next to nothing, the times in functions say nothing.
  if (!(all.excess() > 0) || all.others < all.late / 20) return false;

  double work_in_step = 0;
  int in_step = 0;
  int out_of_step = 0;
  for (const LateAndOthers& function : functions) {
    const double expected = function.late * all.excess() / all.late;
    const bool is_in_step = function.excess() >= expected / 2 && function.excess() <= expected * 3 / 2;
    work_in_step += is_in_step ? function.late : 0;
    if (function.others > substantial * all.others) ++(is_in_step ? in_step : out_of_step);
  }
  return in_step >= 2 && in_step > out_of_step && work_in_step >= most_work * all.late;
}

}  // namespace scout
