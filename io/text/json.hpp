// What scout.json and `scout diff --json` share.
#pragma once

#include <nlohmann/json.hpp>

#include "insight/accounting.hpp"

namespace scout::json_text {

using Json = nlohmann::ordered_json;

Json array_of(const auto& range, auto convert) {
  Json array = Json::array();
  for (const auto& element : range) array.push_back(convert(element));
  return array;
}

template <class T>
Json null_or(const std::optional<T>& value, auto convert) {
  return value ? Json(convert(*value)) : Json();
}

inline Json null_or(std::optional<double> value) { return value ? Json(*value) : Json(); }
inline Json null_or(const std::string& text) { return text.empty() ? Json() : Json(text); }

inline std::string text_of(const Json& json, int indent = 2) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

inline Json with_provenance(Json json, const Provenance& provenance) {
  for (const auto& [key, part] : provenance_parts) json[std::string(key)] = null_or(provenance.*part);
  return json;
}

inline Json factors_json(const Efficiency::Factors& factors) {
  return {
      {"parallel", factors.parallel}, {"load_balance", factors.load_balance}, {"communication", factors.communication}};
}

inline Json device_json(const Efficiency::OfDevices& device) {
  return {{"parallel", device.parallel},
          {"load_balance", device.load_balance},
          {"communication", null_or(device.communication)},
          {"orchestration", null_or(device.orchestration)}};
}

inline Json overall_json(const Efficiency& efficiency) {
  Json json = factors_json(efficiency.overall);
  json["serialisation"] = null_or(efficiency.serialisation);
  json["transfer"] = null_or(efficiency.transfer);
  json["device"] = null_or(efficiency.device, device_json);
  return json;
}

}  // namespace scout::json_text
