import type { ChatCategory } from "../src/domain/chat-routing.ts";

/** Model-labelled requests, written after the rules were. Do not tune the router on them. */
export const HELD_OUT: Record<ChatCategory, string> = {
  read_synthesis: `What's left before we can close the quarter's epic?
give me a two-line summary of CARE-12
has anybody looked at the appointment bug
explain why the agent edited the lock file
runs from this morning
I was wondering how much the last execution cost
tell me which plans are waiting for approval
compare Monday's run with today's
are invites still pending for the clinic team
could you recap the discussion so far
show me Leila's tasks
not sure I follow the second step, can you clarify
what files are attached here
status update on the scheduling project please
hello there
find all the tickets that mention insurance`,
  work_management: `Open a bug for the double-booked appointments
can you create a task to review the consent wording
close out CARE-12, it shipped yesterday
move the reminders story back to the backlog
make CARE-30 high priority
reassign all of Leila's tickets to Kofi
add an item for the quarterly restore drill
plese file an issue about the blank PDF export
put a comment on the SMS bug that it's reproducible
delete the test cards I made earlier
new epic: patient portal
I'd like to log a defect against the calendar view
change the status of item_m3d to in review
write this up as a ticket
link CARE-8 to CARE-9 as a blocker
create a board for the compliance work`,
  agent_management: `Create a custom agent for accessibility reviews
please publish the intake agent to the org
archive every agent we haven't used
revoke the shell tool from the support agent
update the writer agent's prompt to use British spelling
set up a bot for weekly dependency checks
can you delete the old migration agent
attach the billing agent to the Clinic project
the review agent needs a stricter policy
rename our triage agent
I need an agent that can answer compliance questions
give the engineer access to the search tool
modfy the docs agent
turn off the standup bot
change the model for the architect agent
make a copy of the QA agent for mobile`,
  execution_planning: `Plan the move to the new SMS provider
write a plan for CARE-30
can you propose an approach for encrypting the notes table
lay out the steps to upgrade Django
I need a plan, not code, for the timezone fix
map out how to split the scheduler
generate an execution plan for this ticket
revise the plan to include a backup
let's plan the portal launch
come up with a rollback plan
how would you implement recurring appointments?
draft an approach for the audit, but don't execute it
paln the database cleanup
get the planner to work out the steps for the API change
create a step by step plan to retire the fax service
what would it take to move to Postgres? plan it`,
  execution_start: `Execute the approved plan for CARE-30
start the run
go ahead and fix the double-booking bug
run this task now
please kick off the data export job
begin the implementation
can you work on CARE-12
retry run_b77e
have the agent carry out the plan
ok, do it
exeucte plan_c4
deploy the fix to staging
start executing
get CARE-8 done
run the migration with the engineer agent
plan looks fine, go for it`,
  mcp_tool: `Call the calendar tool to list tomorrow's bookings
use the GitHub tool to open a pull request
invoke sms.send with the test number
can you run the MCP search tool on "consent"
connect our Zendesk MCP server
give the project access to the Slack tools
query the analytics tool for weekly actives
fetch ticket 881 from Zendesk
use the pdf tool to extract the tables
enable the Playwright server
run the lint_repo tool
message the team on Slack that we're live
revoke the Stripe tool
invoek the translate tool
look this up using the docs connector
execute the backup tool through MCP`,
  attachment: `Attach the consent form to CARE-12
upload these screenshots to the bug
here is the error log
add this PDF to the project
can I attach a video to the ticket
please upload the floor plan image
put the CSV export on the work item
attach notes.txt
I've attached the mockups
upolad the policy document
add the photo to this thread
include this spreadsheet as an attachment
remove the outdated diagram from the epic
let me upload the test results
drop this file in the conversation
save these images to the card`,
  invite_share: `Invite kofi@example.com to the Clinic project
share this run with Leila
add the nurses' lead to our workspace
can you give Ines access to the board
send invites to the whole support team
make Kofi an admin
share the plan with the compliance group
please add @noah to this chat
our consultant needs read access
invte the new developer
remove Noah from the org
let the auditors see this conversation
create a share link for the board
bring Amara onto the project
I want to invite a colleague
grant the vendor guest access`,
};
