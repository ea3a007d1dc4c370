#include "afctl/command_line.hpp"

#include <CLI/CLI.hpp>

#include "afctl/completion.hpp"
#include "afctl/output.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace af::afctl {
namespace {

const std::function<std::string(const std::string&)> refuse_empty = [](const std::string& text) {
  return text.empty() ? "must not be empty" : "";
};

int stop_with(const Stop& stop, const Arguments& arguments) {
  for (const std::string& line : split(stop.message, '\n')) print_note("afctl: " + line);
  if (arguments.wants_json()) {
    print_json(stop.problem.empty() ? dump({{"detail", stop.message}}) : stop.problem);
  }
  return static_cast<int>(stop.exit);
}

}  // namespace

CLI::App& Commands::group(CLI::App& parent, const std::string& name, const std::string& help) {
  return *parent.add_subcommand(name, help)->require_subcommand(1);
}

Commands& Commands::begin(CLI::App& parent, const std::string& name, const std::string& help,
                          const Command& command) {
  app_ = parent.add_subcommand(name, help);
  app_->callback([&chosen = chosen_, command] { chosen = command; });
  return *this;
}

Commands& Commands::example(const std::string& lines) {
  app_->footer("Examples:\n" + lines);
  return *this;
}

Commands& Commands::option(const std::string& name, std::string Arguments::*member, const std::string& type,
                           const std::string& help) {
  CLI::Option* option =
      app_->add_option(name, arguments_.*member, help)->type_name(type)->check(refuse_empty);
  if (!name.starts_with('-')) option->required();
  if (type == "N") {
    option->check([](const std::string& text) {
      return parse_number<std::uint64_t>(text) ? "" : "expected a whole number";
    });
  }
  return *this;
}

Commands& Commands::flag(const std::string& name, bool Arguments::*member, const std::string& help) {
  app_->add_flag(name, arguments_.*member, help);
  return *this;
}

Commands& Commands::names(const std::string& label, const std::string& help, bool required) {
  app_->add_option(label, arguments_.names, help)->type_name("")->required(required)->check(refuse_empty);
  return *this;
}

Commands& Commands::repeated(const std::string& name, std::vector<std::string> Arguments::*member,
                             const std::string& help) {
  app_->add_option(name, arguments_.*member, help)
      ->type_name("PATTERN")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->check(refuse_empty);
  return *this;
}

Commands& Commands::assignments(const std::string& name, std::vector<std::string> Arguments::*member,
                                const std::string& help) {
  app_->add_option(name, arguments_.*member, help)->type_name("NAME=VALUE")->allow_extra_args(false);
  return *this;
}

Commands& Commands::word(const std::string& label, const std::string& help) {
  const auto keep = [&names = arguments_.names](const std::string& text) { names.push_back(text); };
  app_->add_option_function<std::string>(label, keep, help)->type_name("")->check(refuse_empty);
  return *this;
}

Commands& Commands::files(const std::string& help, bool required) {
  app_->add_option("-f,--file", arguments_.files, help)
      ->type_name("PATH")
      ->required(required)
      ->allow_extra_args(required)
      ->check(refuse_empty);
  return *this;
}

int run(int argc, char** argv) {
  Arguments arguments;
  Command chosen;
  CLI::App app("Deploys services through afd, and reads and writes its topics.", "afctl");
  app.require_subcommand(1)->fallthrough();
  app.set_version_flag("--version", AF_VERSION);
  app.add_option("-o,--output", arguments.output, "Every command takes it")
      ->check(CLI::IsMember({"text", "json"}))
      ->type_name("");
  Commands commands(arguments, chosen);
  declare_commands(app, commands);
  app.footer(
      "Examples:\n  afctl apply -f compose.yml --stack shop --prune\n  afctl get\n  afctl logs -f web\n\n"
      "afd is found through AF_URL and AF_TOKEN or AF_TOKEN_FILE; one on this machine needs neither.\n"
      "Exit codes: 0 done, 1 failed or rolled back, 2 bad input, 3 timed out, 4 afd unreachable or outcome "
      "unknown.");
  try {
    if (argc > 1 && std::string_view(argv[1]) == "__complete") {
      for (const std::string& word : completions(app, {argv + 2, argv + argc})) print(word);
      return 0;
    }
    app.parse(argc, argv);
    return static_cast<int>(chosen(arguments));
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    std::string message = error.what();
    const CLI::App& group = app.get_subcommands().empty() ? app : *app.get_subcommands()[0];
    std::vector<std::string> known;
    for (const CLI::App* each : group.get_subcommands({})) known.push_back(each->get_name());
    if (const std::vector<std::string> left = app.remaining(true);
        !known.empty() && group.get_subcommands().empty() && !left.empty()) {
      message = "There is no command " + quote(left[0]) + "." + suggestion(left[0], known);
    }
    return stop_with({Exit::bad_input, message + "\nSee --help."}, arguments);
  } catch (const Stop& stop) {
    return stop_with(stop, arguments);
  } catch (const Exception& failure) {
    return stop_with({Exit::bad_input, failure.what()}, arguments);
  } catch (const Json::exception&) {
    return stop_with({Exit::unreachable, "The answer is not one that afd gives. Is AF_URL right?"},
                     arguments);
  }
}

}  // namespace af::afctl
