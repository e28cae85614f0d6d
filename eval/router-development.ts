import type { ChatCategory } from "../src/domain/chat-routing.ts";

/** Model-labelled requests, one a line, that the router was built against. */
export const DEVELOPMENT: Record<ChatCategory, string> = {
  read_synthesis: `What happened in the last run?
summarize the open bugs on the payments board
why did run_8f2k1 fail
status of PAY-142
who is working on the login ticket?
can you explain what the plan will change
show me everything that's blocked
Which agents can review Python?
give me a rundown of this week's work
catch me up on the migration
I'm back from leave, what did I miss?
how do I invite someone to a project?
is the deploy run still going
tell me what the reviewer agent does
list the attachments on item_93kd
any failed runs today?
the build failed again, do you know why?
I'd like to understand how plan approval works
what tools does the engineer have
run me through the diff
compare the last two plans
I wonder whether the tests passed
where's the screenshot Dana uploaded?
tl;dr of this thread pls
Could you tell me who has access to the board?
progress update on the search epic
give me the open tickets
open the latest run
find the ticket about rate limits
I need a summary of the sprint
write a summary of what the agent did yesterday
make a list of the blocked tickets
give me an update on the billing project
did anyone run the migration?
total cost of runs this month
remind me what we decided about caching
help me understand why the plan was rejected
generate a report on last week's runs`,
  work_management: `create a ticket for the broken export button
File a bug: checkout crashes on Safari
new task: update the onboarding docs
move PAY-12 to done
can you assign item_7h2 to Priya
bump the priority of the login bug to urgent
close #431, it's a duplicate
add a comment on the caching ticket saying we're waiting for infra
pls log an issue about slow search
craete a work item for upgrading node
PAY-9 -> in progress
We need a story for dark mode
mark the SSO task as blocked
put "rotate API keys" on the backlog
hey, would you mind opening a ticket to run the load tests?
label these issues as tech-debt
delete the duplicate card from the board
set up a new board for the mobile team
rename the project to Atlas
make WEB-4 depend on WEB-2
turn this into a ticket
the footer overlaps on mobile, could you raise a bug for that
reopen the flaky test issue
I want to track the Postgres upgrade as an epic
split this story into three subtasks
start a new project called Ledger
assign the refund bug to the engineer agent
due date for OPS-3 should be Friday
bug: avatar upload returns 500
add a todo to clean up feature flags
let's get a ticket in for the memory leak
track this as a bug
Take Omar off PAY-7
this one's finished, mark it done
add a task to write the rollout plan
create a ticket about the broken invite emails
the search ticket can be closed now
change the title of the card to "Retry webhooks"
I need a ticket opened for the cert renewal`,
  agent_management: `create an agent that reviews SQL migrations
publish the release-notes agent
archive the old triage bot
change the reviewer agent's system prompt to be stricter
give the researcher agent the fetch_url tool
delete agent_4k2m
assign the security agent to the payments project
can we spin up a new agent for docs?
switch the engineer to a cheaper model
remove run_command from the writer agent
I need a custom agent for on-call triage
retire the legacy QA agent please
update the policy on the deploy agent
make the docs agent available org wide
clone the reviewer agent and call it strict-reviewer
pubilsh the lint agent
new agent: changelog writer
find an agent that knows Terraform
rename the helper bot to Scout
add the architect agent to this project
we don't need the translation agent anymore, get rid of it
restrict the support agent to read-only tools
build me a bug triage agent
disable the nightly agent
take the shell tool away from the research agent
the reviewer agent should use a bigger model
modify the test agent so it can't write files
set up an agent to run the nightly tests`,
  execution_planning: `plan the migration to Postgres 16
draft a plan for PAY-88
come up with an approach for splitting the monolith
can you map out the steps to add SSO
how would you tackle the flaky checkout tests? don't change anything yet
I want a plan before we touch the billing code
plan it out first
revise the plan to skip the schema change
sketch out how we'd add rate limiting
break down the search rewrite into steps
plan only: upgrade react
put together an implementation plan for the export feature
palnn the refactor of the auth module
figure out how to fix the memory leak but don't run anything
give me a step-by-step plan for removing the old API
scope out the work for item_22a
need a game plan for the release
outline an approach to caching the dashboard queries
let's plan before executing anything on WEB-3
discard plan_9x1 and draft a new one
do a dry run of the dependency upgrade
propose a strategy for the database backfill
think through what it would take to support multi-tenancy
start planning the notifications epic
plan for the i18n work please
have the architect draft a plan for sharding
don't execute, just plan the fix
what's your plan for fixing the login bug?
write up a rollout plan for the new pricing page
prepare a plan to reduce cold start time`,
  execution_start: `run the plan
execute plan_7fa2
kick off PAY-31
start working on the login bug
go ahead and implement it
looks good, ship it
please run the test suite
fix the null pointer in the parser
have the engineer pick up item_5tt
retry the failed run
excute the approved plan
can you get started on the export ticket?
launch the migration now
the plan is approved, carry it out
resume run_33ab
let's do it
rerun the nightly job
implement the pagination change we discussed
begin work on WEB-17
@engineer fix the flaky test
refactor the payment module
proceed with the plan
start a run for this work item
get the agent going on the refund task
trigger the deploy pipeline
time to execute
put the plan into action
approve the plan and start it
run the reviewer agent on this branch
ok make the changes
set the engineer loose on OPS-4
I'm happy with that plan, go ahead`,
  mcp_tool: `call github.create_issue with the title "Crash on save"
use the Slack tool to post the release notes
invoke the sentry MCP tool for the latest errors
run the search_docs tool
connect the Linear MCP server
grant this project access to the GitHub tool
query the postgres connector for yesterday's signups
pull the open PRs via the github integration
enable the Figma MCP for this project
revoke access to the filesystem server tools
can you hit the jira tool and fetch ABC-1
post a message in Slack saying the deploy is done
use mcp to list our S3 buckets
hook up the Notion integration
slack.post_message channel=ops text=hello
search Confluence for the runbook
allow the browser tool in this workspace
invkoe the weather tool for Berlin
disconnect the datadog connector
check our Sentry errors using the MCP server
execute the list_tables tool on the analytics server
add an MCP server for Stripe
fetch the latest alerts from PagerDuty
use the calendar tool to find a free slot`,
  attachment: `attach this screenshot to PAY-4
upload the design doc to the project
here's the log file, add it to the ticket
can you attach report.pdf
add these images to the work item
put the mockup on the onboarding card
uplaod the csv to this conversation
I'm attaching the stack trace
include the error log with the bug report
pin the architecture diagram to this thread
remove the old attachment from item_8q
I'd like to upload a file
screenshot attached
drop trace.har into the run thread
please save this spreadsheet to the project files
attach it to the issue
add a photo of the whiteboard to the epic
here is the recording for the bug
let me send you a PDF of the requirements
link the spec document to WEB-8`,
  invite_share: `invite dana@example.com to the project
share this board with the design team
add Priya to the workspace as a viewer
give Marco access to the payments project
can you send an invite to our new contractor
loop in @sam on this thread
share the plan with Lee
invtie Jo to the org
make this conversation visible to the whole team
bring Alex into this chat
Tom needs access to the board
grant read access to the auditors
onboard the new hire to our org
revoke Kim's access
add ravi@example.com as an admin
create an invite link for the team
let Noor see this project
make Chen an admin of the project
send the run results to @maria
I want my manager to be able to view this board
get Sasha added to the project
remove Pat from the workspace
generate a shareable link to this run`,
};
