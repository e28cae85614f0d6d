import type { ChatCategory } from "../src/domain/chat-routing.ts";

/** Model-labelled requests, written later still. Their misses were mended, so they are development data too. */
export const THIRD: Record<ChatCategory, string> = {
  read_synthesis: `Where do things stand with the mobile release?
summarise what the researcher found
did the nightly import finish
I'd appreciate a short explanation of the failing check
blocked items in Harbor
can you list who's on this project
what would the plan touch if we ran it
gimme the gist of run_z81c
how many agents do we have published
describe the difference between versions 2 and 3 of the plan
need to know why SHIP-19 got reopened
show recent uploads
look over the diff and tell me if anything's risky
thanks, that makes sense
wat does the Slack tool have access to
please go through the comments and sum them up`,
  work_management: `Please raise a ticket about the printer labels being cut off
SHIP-19 can move to review
make a card for the Q3 security audit
set the assignee of the tracking bug to Yusuf
we found a regression in search, log it as a bug
archive the completed tickets from last sprint
can you reprioritise the backlog so the outage fixes are on top
add the label needs-design to SHIP-40
cretae an issue: emails go out twice
I need three tasks for the launch checklist
comment on item_v02m that the vendor replied
mark that one as won't fix
spin off a follow-up ticket for the cleanup
update the acceptance criteria on the returns story
open a new project for the warehouse app
retitle SHIP-7 to something clearer`,
  agent_management: `Make me an agent that writes release notes
unpublish the experimental planner agent
could you add the git tool to the docs agent
the triage agent's instructions need updating
delete that duplicate reviewer agent
configure the support bot to use the small model
assign our localisation agent to Harbor
I want a new agent specialised in Rust
creat an agent for incident summaries
stop the engineer agent from using fetch_url
mothball the survey agent
duplicate the writer and make it more formal
give the QA agent a higher budget
let's publish version 3 of the security agent
change which tools the architect can call
hire a new agent to look after the changelog`,
  execution_planning: `Draft a plan to split the orders service
plan how to migrate off Redis
could you come up with a strategy for the SDK rewrite
I want to see the steps before you do anything on SHIP-40
put a plan together for the label printing bug
replan with a smaller scope
outline the work needed for two-factor login
just a plan for now: move CI to the new runners
sketch a rollout for the pricing change
we need a roadmap for paying down the test debt
darft a plan for item_v02m
update plan_h6t to leave the database alone
figure out the best way to shard the events table
don't start yet, plan the upgrade first
create an implementation plan for webhooks
break SHIP-22 down into an execution plan`,
  execution_start: `Run SHIP-40
execute the plan you just wrote
please start on the label printing bug
kick off the approved migration
go ahead with plan_h6t
can you fix the failing build
let the engineer implement it
launch it
try that run again
get going on the returns story
strat the run
time to carry out the upgrade plan
implement two-factor login as planned
I approve, please proceed with execution
run the linter and fix what it finds
set SHIP-22 in motion`,
  mcp_tool: `Use the Sentry tool to pull today's exceptions
call warehouse.get_stock for SKU 1182
could you query Datadog for p95 latency
run the MCP tool that lists open invoices
enable the Jira connector on Harbor
post the summary to Slack
invoke the geocode tool on this address
grant the team access to the Stripe MCP server
trigger the export_report tool
use the filesystem server to read the config
conect the GitLab integration
I need to call the CRM tool to look up Acme
try the web search tool for that error message
disable the email tool
check PagerDuty for who is on call
get the page from Notion via MCP`,
  attachment: `Attach the packing slip PDF to SHIP-19
upload this photo
here's a screenshot of the error for the ticket
add the benchmark results file to the run
please attach both diagrams to the epic
can you upload customers.csv to the project
I'm uploading the new logo
put this recording in the thread
attahc the logs
include the attached doc in this conversation
remove the wrong image from the card
I have a spreadsheet I want to add to this item
save the screen capture to the bug
share a file in this chat
drop the slides onto the kickoff task
the design PDF should be attached to SHIP-7`,
  invite_share: `Invite yusuf@example.net
share the Harbor project with finance
could you add Greta to this conversation
give the agency read-only access to the board
our intern starts Monday, please invite her to the org
add @tomas as a collaborator
I need to share this plan with my manager
inivte the ops team to the workspace
make Greta an owner
remove the former contractor's access
send an invite link to the new designer
let Hana into the project
bring the legal team into this thread
Ola still doesn't have access, can you sort that out
share it with everyone in the org
grant Petra viewer rights on Harbor`,
};
