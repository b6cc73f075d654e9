// Scripts for the shells, made from the flags' declarations.
#include <map>

#include "commands.h"

namespace sprat::cli {
namespace {

bool takes_folder(const Entry& entry) { return entry.type == "DIR"; }

bool takes_file(const Entry& entry) {
  if (entry.option != nullptr && entry.option->type.access != options::Access::none) return true;
  return entry.type.starts_with("FILE") || entry.type == "DATA" || entry.type == "MODEL";
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string spaced(const Words& words) { return fmt::format("{}", fmt::join(words, " ")); }

std::string bash_action(const Entry& entry) {
  if (takes_file(entry)) return "compopt -o default";
  if (takes_folder(entry)) return "compopt -o dirnames";
  return fmt::format("offer='{}'", spaced(entry.choices));
}

std::string bash_script(const Outlines& commands) {
  Words names;
  std::string cases;
  std::string second_values;
  for (const Outline& command : commands) {
    names.push_back(command.name);
    for (const Entry& flag : command.flags) {
      if (flag.type.empty()) continue;
      for (const std::string& name : flag.names) {
        cases += fmt::format("    '{} {} '*) {} ;;\n", command.name, name, bash_action(flag));
        if (flag.values() > 1)
          second_values += fmt::format("    '{} {}') before={} ;;\n", command.name, name, name);
      }
    }
    cases +=
        fmt::format("    '{} '*' -') offer='{}' ;;\n", command.name, spaced(command.flag_names()));
    if (!command.arguments.empty()) {
      cases += fmt::format("    '{} '*) {} ;;\n", command.name, bash_action(command.arguments[0]));
    }
  }
  return fmt::format(R"(_sprat() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}} offer= at
  COMPREPLY=()
  for ((at = 2; at < COMP_CWORD; at++)); do
    [[ ${{COMP_WORDS[at]}} == -- ]] || continue
    ((at + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
    compopt -o default
    return
  done
  # Bash splits --flag=value into three words.
  if [[ $word == = ]]; then word=; elif [[ $before == = ]]; then before=${{COMP_WORDS[COMP_CWORD - 2]}}; fi
  ((COMP_CWORD < 4)) || case "${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD - 2]}}" in
{}  esac
  if ((COMP_CWORD == 1)); then
    offer='{} --help --version'
  else case "${{COMP_WORDS[1]}} $before ${{word:0:1}}" in
{}  esac; fi
  mapfile -t COMPREPLY < <(compgen -W "$offer" -- "$word")
}}
complete -F _sprat sprat
)",
                     second_values, spaced(names), cases);
}

std::string zsh_quoted(const std::string& text) { return "'" + replaced(text, "'", "'\\''") + "'"; }

std::string zsh_value(const Entry& entry) {
  const Words& words = entry.choices;
  const std::string action = takes_file(entry)     ? "_files"
                             : takes_folder(entry) ? "_files -/"
                             : words.empty()       ? " "
                                                   : "(" + spaced(words) + ")";
  std::string values;
  for (const std::string_view name : split(entry.type, ' '))
    values += fmt::format(":{}:{}", replaced(std::string(name), ":", "\\:"), action);
  return values;
}

std::string zsh_script(const Outlines& commands) {
  std::string names;
  std::string cases;
  for (const Outline& command : commands) {
    names += fmt::format("    {}\n", zsh_quoted(command.name + ":" + command.help));
    cases += fmt::format("    {}) _arguments", command.name);
    for (const Entry& flag : command.flags) {
      const std::string help = replaced(replaced(flag.help, "[", "\\["), "]", "\\]");
      for (const std::string& name : flag.names) {
        const bool valued = !flag.type.empty();
        cases += " \\\n      " +
                 zsh_quoted(fmt::format("*{}{}[{}]{}", name, valued && name[1] == '-' ? "=" : "",
                                        help, valued ? zsh_value(flag) : ""));
      }
    }
    for (const Entry& each : command.arguments)
      cases += " \\\n      " + zsh_quoted(zsh_value(each));
    cases += " ;;\n";
  }
  return fmt::format(R"(#compdef sprat
_sprat() {{
  local -a names=(
{}  )
  if ((CURRENT == 2)); then
    _describe command names
    compadd -- --help --version
    return
  fi
  local mark=${{words[(i)--]}}
  ((mark < CURRENT)) || mark=1
  shift $mark words
  ((CURRENT -= mark))
  if ((mark > 1)); then
    _normal
    return
  fi
  case $words[1] in
{}  esac
}}
if [[ $funcstack[1] == _sprat ]]; then _sprat "$@"; else compdef _sprat sprat; fi
)",
                     names, cases);
}

std::string fish_quoted(const std::string& text) {
  return "'" + replaced(replaced(text, "\\", "\\\\"), "'", "\\'") + "'";
}

std::string fish_value(const Entry& entry) {
  if (takes_file(entry)) return "-F";
  if (takes_folder(entry)) return "-f -a '(__fish_complete_directories)'";
  return fmt::format("-f -a '{}'", spaced(entry.choices));
}

std::string fish_script(const Outlines& commands) {
  std::string text = R"(function __sprat_in
    set -l words (commandline -opc)
    test "$words[2]" = "$argv[1]"; and not contains -- -- $words
end
function __sprat_wrapped
    set -l words (commandline -opc)
    set -e words[1..(contains -i -- -- $words)]
    complete -C (string join ' ' -- (string escape -- $words) (commandline -ct))
end
complete -c sprat -f
complete -c sprat -n '__sprat_in ""' -l help -l version
complete -c sprat -n 'contains -- -- (commandline -opc)' -a '(__sprat_wrapped)'
)";
  for (const Outline& command : commands) {
    text += fmt::format("complete -c sprat -n '__sprat_in \"\"' -a {} -d {}\n", command.name,
                        fish_quoted(command.help));
    const std::string head = fmt::format("complete -c sprat -n '__sprat_in {}'", command.name);
    for (const Entry& flag : command.flags) {
      text += head;
      for (const std::string& name : flag.names) {
        text += name[1] == '-' ? " -l " + name.substr(2) : " -s " + name.substr(1);
      }
      if (!flag.type.empty()) text += " -r " + fish_value(flag);
      text += fmt::format(" -d {}\n", fish_quoted(flag.help));
      if (flag.values() < 2) continue;
      text += fmt::format(
          "complete -c sprat -n '__sprat_in {}; and contains -- (commandline -opc)[-2] {}' {}\n",
          command.name, spaced(flag.names), fish_value(flag));
    }
    if (command.arguments.empty()) continue;
    // Or files would be offered for every flag's value too.
    text += fmt::format(
        "complete -c sprat -n '__sprat_in {}; and not contains -- (commandline -opc)[-1] {}' {}\n",
        command.name, spaced(command.flag_names(true)), fish_value(command.arguments[0]));
  }
  return text;
}

std::string powershell_quoted(const std::string& text) {
  return "'" + replaced(text, "'", "''") + "'";
}

std::string powershell_script(const Outlines& commands) {
  std::string rows;
  // Each row is the command, what stands before the word, the word, and its help.
  const auto add = [&](const std::string& command, const std::string& before,
                       const std::string& word, const std::string& help) {
    rows += fmt::format("        , ('{}', '{}', '{}', {})\n", command, before, word,
                        powershell_quoted(help));
  };
  for (const Outline& command : commands) {
    add("", "", command.name, command.help);
    for (const Entry& flag : command.flags) {
      for (const std::string& name : flag.names) {
        add(command.name, "-", name, flag.help);
        for (const std::string& word : flag.choices) add(command.name, name, word, flag.help);
      }
    }
    for (const Entry& argument : command.arguments) {
      for (const std::string& word : argument.choices) add(command.name, "", word, argument.help);
    }
  }
  add("", "-", "--help", "Print the help");
  add("", "-", "--version", "Print the version");
  // Where nothing is offered, PowerShell offers files.
  return fmt::format(
      R"(Register-ArgumentCompleter -Native -CommandName sprat, sprat.exe -ScriptBlock {{
    param($word, $line, $cursor)
    $rows = @(
{}    )
    $words = @($line.CommandElements | Where-Object {{ $_.Extent.EndOffset -lt $cursor }} |
        ForEach-Object {{ $_.Extent.Text }})
    if ($words -contains '--') {{ return }}
    $command = if ($words.Count -gt 1) {{ $words[1] }} else {{ '' }}
    $before = if ($word.StartsWith('-')) {{ '-' }} elseif ($words.Count -gt 2) {{ $words[-1] }} else {{ '' }}
    foreach ($row in $rows) {{
        if ($row[0] -ceq $command -and $row[1] -ceq $before -and $row[2].StartsWith($word)) {{
            [System.Management.Automation.CompletionResult]::new($row[2], $row[2], 'ParameterValue', $row[3])
        }}
    }}
}}
)",
      rows);
}

}  // namespace

int run_completion(const Arguments& given, report::Console& /*console*/) {
  const std::map<std::string, std::string (*)(const Outlines&)> scripts = {
      {"bash", bash_script},
      {"zsh", zsh_script},
      {"fish", fish_script},
      {"powershell", powershell_script}};
  // A shell may read the script in another encoding than UTF-8.
  const LanguageScope ascii(Language::english);
  print(scripts.at(given.shell)(outlines()));
  return 0;
}

}  // namespace sprat::cli
