#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"

// What a schema cannot say by types alone. Most of these catch, at the time of writing, a spec that Swarm
// would accept and then never run. Each is a `Field::Rule` or a `Field::Spelling`.
namespace af::spec::rules {

using Warnings = std::vector<std::string>;

void service_name(Json& name, Warnings& warnings);
/// Of a stack, network, config or secret.
void object_name(Json& name, Warnings& warnings);
void pattern(Json& pattern, Warnings& warnings);
void patterns(Json& patterns, Warnings& warnings);
void image(Json& image, Warnings& warnings);
void environment(Json& entries, Warnings& warnings);
void mount(Json& mount, Warnings& warnings);
void mounts(Json& mounts, Warnings& warnings);
void file_reference(Json& reference, Warnings& warnings);
void numeric_id(Json& id, Warnings& warnings);
void constraint(Json& text, Warnings& warnings);
void architecture(Json& name, Warnings& warnings);
void memory(Json& bytes, Warnings& warnings);
void cpus(Json& nano_cpus, Warnings& warnings);
void mode(Json& mode, Warnings& warnings);
void endpoint(Json& endpoint, Warnings& warnings);
void base64(Json& text, Warnings& warnings);
void config(Json& config, Warnings& warnings);
void test(Json& test, Warnings& warnings);
void service(Json& service, Warnings& warnings);

void spell_image(Json& image);
void spell_constraint(Json& text);
void spell_lower(Json& text);
/// The engine keeps fractions in single precision.
void spell_single(Json& number);
void spell_capability(Json& name);
/// Drops the labels that are the reconciler's bookkeeping.
void spell_labels(Json& labels);

}  // namespace af::spec::rules
