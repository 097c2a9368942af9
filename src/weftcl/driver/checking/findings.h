// The conversation with service/findings.py, which puts findings into words.
#pragma once

#include "generated/messages.h"

namespace weftcl::checking {

/// Asks which shadows and how large a ledger the code needs. Throws `Error` if there is no reply.
std::shared_ptr<const protocol::Briefing> briefing_for(const std::string& kernel,
                                                       const std::string& sites);

void report(const protocol::Scene& scene, std::vector<protocol::Fault> faults);

/// Prints the sentence of an API call that has failed, unless it has been printed before.
void report_failed_call(std::string_view sentence);

/// Prints the summary of this process's findings, if `weftcl run` will not.
void sum_up();

bool is_ignored(std::string_view kind, const std::string& kernel);

}  // namespace weftcl::checking
