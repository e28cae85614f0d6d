import type { ChatCategory } from "../src/domain/chat-routing.ts";

/** Model-labelled requests that showed gaps in the first rules, and so are development data too. */
export const SECOND: Record<ChatCategory, string> = {
  read_synthesis: `how far along is the importer rewrite
anything stuck waiting on me?
Walk me through the reviewer's objections.
quick recap of yesterday's failures, please
whats the holdup on INV-204
I can't remember whether we shipped the CSV fix
Break down our token spend by agent
got a sec? curious what the planner decided about retries
which of my tickets are overdue
Could I get an overview of the Ledger project?
show the steps in plan_k29d
tell me why the invite to Mina bounced
has the contract PDF been uploaded yet
pull together the highlights from this sprint
number of open bugs in checkout
just explain the error, no changes
Is it safe to execute that plan?
I'm trying to work out who changed the agent's prompt
latest on the outage follow-ups
read me the last comment on the refund issue`,
  work_management: `Jot down a chore to prune stale branches
could you open an issue for the timezone glitch in reports
INV-31 is finished, please close it out
shove the logo task into next sprint
we ought to have a ticket for the expired certificate
hand the pagination bug over to Wen
downgrade item_q81z to low priority
leave a note on INV-9 that legal signed off
Add "audit the cron jobs" to the to-do column
new bug - totals are off by one cent
tag the crash report with regression
would be great if you could file something about the slow dashboard on the backlog
creat a task for renewing the domain
merge those two duplicate issues
flag the vendor story as blocked by procurement
I'd like a separate board for support escalations
edit the description on #77 to mention Android
Scrap the spike about GraphQL, we're not doing it
queue up a backlog item to drop IE support
unassign me from the webhook ticket`,
  agent_management: `Stand up an agent whose only job is dependency bumps
the changelog agent is ready, publish it
can you tone down the reviewer's prompt
deactivate the scraper agent for now
I'd love a bot that labels incoming issues
put the compliance agent on the Ledger project
strip write access from the analyst agent
swap the model behind our support agent
get rid of agent_77qp
define a new agent, name it Sentinel, read tools only
make our QA agent private
equip the researcher with web search
archvie the onboarding agent
tweak the triage agent so it asks before closing things
we should retire the two unused agents
lower the turn limit for the engineer agent
Register a data-quality agent for the warehouse team
bring back the archived translator agent
edit agent permissions for Sentinel
roll out the new version of the docs agent to everyone`,
  execution_planning: `Work out a plan for moving uploads to S3
before any code changes, lay out what you'd do for INV-40
I need a migration plan for the orders table
could you draft the steps for retiring the v1 endpoints
plan INV-52
rework the plan so the tests come first
Let's map out the Kubernetes upgrade
devise an approach to deduplicating customer records
how should we go about replacing the queue library?
give me a proposal for speeding up CI, nothing executed yet
make a plan to get coverage above eighty percent
plna the rollout of feature flags
I'd like to see a plan for the accessibility fixes first
hold off on running it and draw up a plan instead
scope the effort to add audit logging
an execution plan for the tax module, please
ask the strategist to outline a fix for the race condition
add a rollback step to the plan
design a phased approach for the schema split
prep a plan of attack for the flaky suite`,
  execution_start: `Fire off the plan we agreed on
get INV-52 underway
alright, execute
go implement the retry logic
could you kick the backfill off
run plan_k29d please
have the engineer knock out the typo ticket
green light on the plan, start now
take another shot at run_p0x7
start the approved work
exectue the migration plan
patch the XSS hole in the comment form
I want the engineer to start on the importer
begin executing step one
you're good to go, run it
pick up the next item in the backlog and work on it
launch a run against the release branch
do the refactor we planned
restart the run that crashed
upgrade lodash and get the tests passing`,
  mcp_tool: `Ping the on-call channel through the Slack connector
call the get_invoice tool for customer 4410
use our GitHub MCP to list stale branches
can you run linear.search_issues for "timeout"
turn on the Grafana integration
look up the order in Stripe
give this project permission to use the database tool
fire the deploy_preview tool
ask the docs MCP server about rate limits
remove the Zendesk connector
use the browser tool to open the staging site
invoke list_buckets
send a Slack message to the release channel
I'd like to call the translation tool on this paragraph
authorise the Notion tools for us
grab the newest Figma comments with the plugin
cal the jira tool to get the sprint
have a go with the sql tool: select count(*) from users
block the shell MCP server's write tools
create a GitHub issue using the MCP integration`,
  attachment: `Stick this screenshot on the checkout bug
uploading the signed contract now
attach crash.log to the run
here are the wireframes for the epic
could you add the attached spreadsheet to INV-9
I've got a video of the glitch to upload
atach the invoice pdf to this chat
please put these photos in the project
add schema.sql as an attachment
throw the flame graph image onto the perf ticket
upload notes.md
swap the old mockup on the card for this new one
store this document with the work item
see attached logs
delete the screenshot I attached earlier
enclose the test report with the issue
can I upload a zip here?
file this diagram under the Ledger project
tack the HAR file onto INV-18
I want to attach the customer's email to the ticket`,
  invite_share: `Get mina@example.org into our workspace
please invite the two new analysts
share run_p0x7 with the security team
give our auditor view-only access
Wen should be a member of Ledger, can you add her
open this board up to the support folks
invite Farid as a viewer
can Olu get access to this project?
pull @jun into the conversation
send Ines an invitation
shar the roadmap board with marketing
promote Dara to admin
take the contractor off the project
I'd like to share this thread with my lead
add the whole QA team to this group chat
resend the invite to theo@example.org
let the client view the plan
make the project public
set Bea up with an account in our org
cc Ravi on this conversation`,
};
