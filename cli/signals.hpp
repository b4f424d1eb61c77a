#pragma once

namespace scout::cli {

/// From now on, a signal that ends the program leaves no draft and no lock behind, and is named if this process speaks.
void end_cleanly_on_signals(bool speaks);

}  // namespace scout::cli
