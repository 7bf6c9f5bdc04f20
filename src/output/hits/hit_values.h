#pragma once

#include "analysis/hits/hit.h"
#include "base/json_writer.h"
#include "decode/print/event_printer.h"
#include "probe/probe.h"

#include <memory>

namespace zond {

// Prints what a hit says: as the text after a line's prefix, and as JSON.
class HitValues {
 public:
  explicit HitValues(const TraceInfo& info) : info_(info), printer_(info) {}

  void put_text(TextBuffer& out, const Hit& hit);

  // "fd=3, count=10": those of the hit's own record alone. One that is named `unnamed`, and is alone, has no name.
  void put_list(TextBuffer& out, const Hit& hit, std::string_view unnamed = {});

  // The `fields` object.
  void put_json(JsonWriter& json, const Hit& hit);

  // The `decoded` object, which only some hits have.
  bool has_decodings(const Hit& hit);
  void put_decoded_json(JsonWriter& json, const Hit& hit);

  // One array with the frames of them all.
  void put_frames(JsonWriter& json, std::initializer_list<StackId> stacks);

  // For viewers that show such things beside an event: one object with `cpu`, `fields` and, if there is one, `stack`.
  void put_details(JsonWriter& json, const Hit& hit);

  SymbolCache& symbols() { return printer_.symbols(); }

 private:
  enum class Style : uint8_t { decimal, hex, symbol, character };

  struct Value {
    const Field* field = nullptr;
    Style style = Style::decimal;
    JsonKey json_key;
    std::optional<TypedValue> typed;

    std::string_view name() const { return typed ? typed->name() : field->name; }
    bool is_in(const Event* event) const {
      if (event == nullptr || typed) return event != nullptr;
      return field->is_in(event->data) && !(field->holds_user_data() && field->bytes(event->data).empty());
    }
  };

  // What is worked out once for each of a site's two records.
  struct Shape {
    PaddedText name;  // the site's, made printable
    std::vector<Value> values;
    std::vector<TypedValue> decodings;
    const ProbeEvent* probe = nullptr;
    const Field* place = nullptr;
    const Field* caller = nullptr;
  };

  const Shape& shape_of(const HitSite& site, const EventFormat& format, bool is_exit);
  [[gnu::noinline]] const Shape& add_shape(size_t index, const HitSite& site, const EventFormat& format, bool is_exit);
  const Shape& shape_of(const Hit& hit) {
    return shape_of(*hit.site, *hit.event->format, hit.phase == Hit::Phase::exit);
  }
  const Shape* joined_shape_of(const Hit& hit);
  static Shape shape_by_format(const EventFormat& format);
  bool decode(const Hit& hit, std::string_view name);
  template <typename Visit>
  void for_each_value(const Hit& hit, Visit visit);
  void put_caller(TextBuffer& out, uint64_t address);
  void put_place(TextBuffer& out, const Hit& hit, const Shape& shape);
  void put_number(TextBuffer& out, const Value& value, uint64_t number, size_t size) const;
  void put_value_text(TextBuffer& out, const Value& value, const Event& event);
  void put_value_json(JsonWriter& json, const Value& value, const Event& event);

  const TraceInfo& info_;
  EventPrinter printer_;
  std::vector<std::unique_ptr<Shape>> shapes_;
  TextBuffer scratch_;
};

}  // namespace zond
