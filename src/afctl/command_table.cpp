#include "afctl/command_line.hpp"
#include "afctl/completion.hpp"
#include "afctl/output.hpp"
#include "base/text.hpp"

namespace af::afctl {
namespace {

void declare_deployment(CLI::App& app, Commands& commands) {
  const std::string prune_help = "Also remove what the stack has beyond these files";
  commands
      .begin(app, "apply", "Make files the desired state, in one transaction, and wait until it holds", apply)
      .spec_files()
      .flag("--prune", &Arguments::prune, prune_help)
      .waits()
      .example("  afctl apply -f web.json\n  afctl apply -f compose.yml --stack shop --prune --timeout 5m");
  commands.begin(app, "diff", "Show what apply would change; exits 1 if anything", diff)
      .spec_files()
      .flag("--prune", &Arguments::prune, prune_help);
  commands.begin(app, "validate", "Check files, without afd", validate).spec_files();
  commands.begin(app, "convert", "Print the service specs that files stand for, without afd", convert)
      .spec_files();
  commands.begin(app, "delete", "Remove services, and wait until they are gone", remove)
      .names("NAME", "Services; or network/NAME, config/NAME, secret/NAME", false)
      .files("Remove what these files declare", false)
      .option("--stack", &Arguments::stack, "NAME", "Remove this whole stack; with -f, the files' stack")
      .waits_until_gone();
  commands.begin(app, "wait", "Wait for services", wait)
      .names("NAME", "Services", false)
      .option("--stack", &Arguments::stack, "NAME", "All services of this stack")
      .flag("--all", &Arguments::all, "All services")
      .option("--until", &Arguments::until, "STATE", "stable (default), running or gone")
      .option("--revision", &Arguments::revision, "N", "Fail if a later write supersedes this one")
      .timeout();
}

void declare_actions(CLI::App& app, Commands& commands) {
  const auto action = [&](const std::string& name, const std::string& help) -> Commands& {
    return commands.begin(app, name, help, std::bind_front(control, name)).names("NAME", "Services", true);
  };
  commands.begin(app, "scale", "Set the number of replicas", scale)
      .names("NAME=REPLICAS", "Or NAME REPLICAS", true)
      .waits()
      .example("  afctl scale web 3\n  afctl scale web=3 worker=0");
  action("restart", "Replace every instance, or run a job again").waits();
  action("retry", "Try a failed or rolled-back revision again").waits();
  action("rollback", "Apply an earlier revision again")
      .option("--to", &Arguments::revision, "N",
              "A revision from afctl history (default: the last stable one that differs)")
      .waits();
  action("pause", "Leave services alone, for work by hand");
  commands.begin(app, "resume", "Manage paused services again", resume)
      .names("NAME", "Services", false)
      .flag("--all", &Arguments::all, "All that are Paused; afctl get shows what that does to each")
      .waits();
  commands.begin(app, "adopt", "Take over running services, without a restart", adopt)
      .names("NAME", "Services in the swarm", false)
      .flag("--all", &Arguments::all, "All that have no desired state")
      .option("--stack", &Arguments::stack, "NAME", "Those of this stack")
      .waits();
  commands.begin(app, "prune", "Remove Orphaned services", prune)
      .names("NAME", "Default: all of them", false)
      .waits_until_gone();

  CLI::App& secret = Commands::group(app, "secret", "Store secrets; afctl delete secret/NAME removes one");
  commands.begin(secret, "put", "Set a secret's value, byte for byte, and roll its users", put_secret)
      .option("NAME", &Arguments::key, "", "The secret")
      .files("Default: standard input", false)
      .option("--stack", &Arguments::stack, "NAME", "The stack that it belongs to")
      .waits()
      .example("  printf %s \"$PASSWORD\" | afctl secret put db_password");
  commands.begin(secret, "list", "List the secrets' names", list_secrets);
}

void declare_views(CLI::App& app, Commands& commands) {
  commands.begin(app, "get", "List current states", get)
      .names("NAME", "Default: all services", false)
      .option("--stack", &Arguments::stack, "NAME", "Only those of this stack");
  commands.begin(app, "describe", "Show a service's state, instances, failures and spec", describe)
      .option("NAME", &Arguments::key, "", "The service");
  commands.begin(app, "history", "List a service's revisions", history)
      .option("NAME", &Arguments::key, "", "The service");
  commands.begin(app, "logs", "Show the logs of all instances, merged by time", logs)
      .names("SERVICE", "Services", true)
      .flag("-f,--follow", &Arguments::follow, "Go on as lines come")
      .flag("-t,--timestamps", &Arguments::timestamps, "Show each line's time")
      .option("--since", &Arguments::since, "WHEN", "A duration such as 10m, or an RFC 3339 time")
      .option("--tail", &Arguments::tail, "N", "Only the last lines");
  commands.begin(app, "events", "Show what the reconciler did, and why", events)
      .names("NAME", "Default: all services", false)
      .flag("-f,--follow", &Arguments::follow, "Go on as events come");
  commands.begin(app, "backup", "Show how far the persistence service has saved; exits 1 if none follows",
                 show_backups);
  commands.begin(app, "nodes", "List the swarm's nodes and their labels", nodes);
}

void declare_topics(CLI::App& app, Commands& commands) {
  CLI::App& group = Commands::group(app, "topic", "Read, write and watch topics");
  const auto on_topic = [&](const std::string& name, const std::string& help,
                            const Command& command) -> Commands& {
    return commands.begin(group, name, help, command).option("TOPIC", &Arguments::topic, "", "The topic");
  };
  commands.begin(group, "list", "List the topics", list_topics);
  on_topic("create", "Create a topic", create_topic)
      .flag("--volatile", &Arguments::is_volatile, "Keep no values over a restart")
      .flag("--requests", &Arguments::requests, "Keys are requests, which a service consumes")
      .option("--type", &Arguments::type, "MESSAGE", "A registered Protobuf message, in full (default: JSON)")
      .option("--key-field", &Arguments::key_field, "FIELD", "The field of a value that holds its key");
  on_topic("delete", "Delete a key, or the whole topic", delete_from_topic)
      .word("KEY", "Default: the topic itself");
  on_topic("get", "Print a value, or list entries", get_from_topic)
      .word("KEY", "Default: all")
      .option("--prefix", &Arguments::prefix, "TEXT", "Only keys that begin so");
  on_topic("put", "Write a JSON value", put_to_topic)
      .word("KEY", "May be left out if the topic has a key field")
      .word("VALUE", "JSON, or - for standard input")
      .files("Read the value from this file", false)
      .option("--if-revision", &Arguments::revision, "N",
              "Only if the key has this revision; 0 if it must be new")
      .example("  afctl topic put Trips ICE-42 '{\"delay\": 3}'");
  on_topic("watch", "Print the entries, then each change", watch_topic).word("KEY", "Default: all");

  CLI::App& types = Commands::group(app, "type", "Register Protobuf types, for typed topics");
  commands
      .begin(types, "put", "Register .proto files, or new versions of them, in one transaction", put_types)
      .names("FILE", "Registered under its base name; or NAME=FILE, for the name by which others import it",
             true)
      .example(
          "  afctl type put trip.proto rail/units.proto=protos/units.proto\n  afctl topic create Trips "
          "--type rail.Trip");
  commands.begin(types, "list", "List the registered files", list_types);
}

void declare_access(CLI::App& app, Commands& commands) {
  CLI::App& group = Commands::group(app, "token", "Create, list and revoke tokens");
  commands.begin(group, "create", "Print a new token. It cannot be shown again", create_token)
      .option("NAME", &Arguments::key, "", "Whose it is; it stands as the writer of entries")
      .repeated("--read", &Arguments::read, "Topics that it may read; * stands for any text")
      .repeated("--write", &Arguments::write, "Topics that it may write and create")
      .repeated("--manage", &Arguments::manage,
                "Of those, the ones that it may change or remove whoever created them")
      .repeated("--stack", &Arguments::stacks, "Stacks that it may deploy")
      .repeated("--service", &Arguments::names, "Services that it may deploy")
      .option("--role", &Arguments::role, "ROLE", "admin or backup, in place of patterns")
      .option("--expires", &Arguments::expires, "WHEN", "A duration such as 90d, or an RFC 3339 time")
      .example(
          "  afctl token create display --read 'Trip*'\n  afctl token create shop-ci --stack shop --expires "
          "90d");
  commands.begin(group, "list", "List the tokens and their rights", list_tokens);
  commands.begin(group, "revoke", "End a token, and all that it has open", revoke_token)
      .option("NAME", &Arguments::key, "", "With service:NAME, that service restarts with a new one");
  commands.begin(app, "audit", "Show refusals and changes of rights", audit);
  commands.begin(app, "ca", "Print the certificate that clients are to trust, for AF_CA_FILE",
                 show_authority);
}

void declare_sandboxes(CLI::App& app, Commands& commands) {
  CLI::App& group = Commands::group(app, "sandbox", "Try changes to shared data, and accept or drop them");
  const auto command = [&](const std::string& verb, const std::string& help) -> Commands& {
    commands.begin(group, verb, help, std::bind_front(use_sandbox, verb))
        .option("--root", &Arguments::root, "NAME", "Default: the only one");
    return verb == "list" ? commands
                          : commands.option("SANDBOX", &Arguments::key, "", "Its id, or the root's name");
  };
  command("list", "List the sandboxes");
  command("create", "Create an empty sandbox")
      .option("--basis", &Arguments::basis, "SANDBOX", "Default: the root")
      .flag("--volatile", &Arguments::is_volatile, "Keep no changes over a restart of the IL");
  command("show", "Print its state, with that of its basis")
      .option("--prefix", &Arguments::prefix, "OBJECT", "Only this object, and those beneath it");
  command("diff", "Show what accepting it would change; exits 1 if anything");
  command("log", "List its change sets");
  command("undo", "Take back its last change sets").word("COUNT", "Default: 1");
  command("accept", "Move its changes into its basis");
  command("cancel", "Drop its changes");
  command("remove", "Remove it, with its changes and topics");
}

void declare_tools(CLI::App& app, Commands& commands) {
  commands.begin(app, "test", "Run scenarios; exits 0, 1 or 2 for PASS, FAIL or NOGO", run_scenarios)
      .names("FILE", "Scenarios, in YAML", true)
      .flag("--local", &Arguments::local, "Use an IL in memory, and no afd")
      .assignments("--set", &Arguments::settings, "A variable of the environment, or one value of the matrix")
      .option("--seed", &Arguments::seed, "N", "For pick, and for a sample of orders (default: 1)")
      .option("--order", &Arguments::order, "ACTOR,...", "Run interleave in this order alone")
      .option("--junit", &Arguments::junit, "FILE", "Write JUnit XML")
      .option("--html", &Arguments::html, "FILE", "Write a report with sequence diagrams")
      .example(
          "  afctl test --local specs/scenarios/shop.yaml\n  afctl test --junit results.xml --set "
          "image=shop:2 tests/*.yaml");
  commands.begin(app, "monitor", "Show rates, delays and reply times of topics, live", monitor)
      .names("TOPIC", "Topics or patterns; default: all", false)
      .option("--interval", &Arguments::interval, "DURATION", "Default: 1s")
      .option("--count", &Arguments::count, "N", "End after so many intervals")
      .example("  afctl monitor 'SB*'");
  commands.begin(app, "cluster", "Show the nodes of afd, their leader and their lag", show_cluster);
  commands
      .begin(app, "ui", "Print a link that signs in to the Explorer, once and within five minutes",
             link_to_explorer)
      .example("  xdg-open \"$(afctl ui)\"");
  const auto print_script = [](const Arguments& arguments) {
    for (const std::string& line : split(completion_script(arguments.key), '\n')) print(line);
    return Exit::done;
  };
  commands
      .begin(app, "completion", "Print a script that completes commands, flags, services and topics",
             print_script)
      .option("SHELL", &Arguments::key, "", "bash, zsh or fish")
      .example("  source <(afctl completion bash)");
}

}  // namespace

Commands& Commands::spec_files() {
  return files("Spec or stack files (JSON or YAML), folders of them, or - for standard input", true)
      .option("--stack", &Arguments::stack, "NAME", "The stack that they belong to; stack files need one");
}

Commands& Commands::timeout() {
  return option("--timeout", &Arguments::timeout, "DURATION",
                "Give up waiting after this long (default: 15m)");
}

Commands& Commands::waits_until_gone() {
  return timeout().flag("--no-wait", &Arguments::no_wait, "Return once the change is stored");
}

Commands& Commands::waits() {
  return waits_until_gone().option("--until", &Arguments::until, "STATE", "stable (default) or running");
}

void declare_commands(CLI::App& app, Commands& commands) {
  declare_deployment(app, commands);
  declare_views(app, commands);
  declare_actions(app, commands);
  declare_topics(app, commands);
  declare_access(app, commands);
  declare_sandboxes(app, commands);
  declare_tools(app, commands);
}

}  // namespace af::afctl
