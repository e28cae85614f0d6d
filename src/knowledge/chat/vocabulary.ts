/** The router's words. A phrase is joined by `_`, and read as one word. Words in angle brackets are made by `words.ts`. */

const known = new Set<string>();

function words(list: string): ReadonlySet<string> {
  const all = list.trim().split(/\s+/);
  for (const word of all) known.add(word);
  return new Set(all);
}

/** Every word and phrase below. */
export const KNOWN: ReadonlySet<string> = known;

// What may stand before a request's verb.
export const FILLERS = words(`please pls plz kindly hey hi hello yo ok okay alright right so now just also then and but
  well yes yeah yep sure thanks thank_you cool great good nice perfect oh um hmm btw actually quickly quick maybe perhaps
  possibly first next finally reeve lets let_us time_to it_is_time_to feel_free_to be_sure_to make_sure_to
  do_not_forget_to remember_to do_me_a_favor do_me_a_favour try_to help_me help_us to need_to gotta really simply
  immediately urgently urgent asap lgtm looks_good sounds_good approved fine instead only still definitely probably
  when_you_can when_you_get_a_chance if_you_can if_possible morning sorry`);
export const POLITE =
  words(`can_you could_you would_you will_you can_we could_we shall_we can_i could_i may_i can_someone
  could_someone can_somebody would_you_mind do_you_mind mind any_chance any_chance_you_could any_chance_you_can
  are_you_able_to would_you_be_able_to is_it_possible_to would_it_be_possible_to why_not why_do_not_you why_do_not_we
  how_about i_want_you_to i_need_you_to i_would_like_you_to i_want_to i_need_to i_would_like_to i_would_love_to we_want_to
  we_need_to we_would_like_to we_should you_should you_can you_may we_must we_have_to we_can wanna we_ought_to
  it_would_be_great_if_you_could it_would_help_if_you_could would_be_great_if_you_could i_was_wondering_if_you_could
  i_wonder_if_you_could i_would_appreciate_it_if_you_could do_you_think_you_could i_think_we_should we_are_ready_to
  ready_to you_are_clear_to you_are_cleared_to i_am_going_to let_me be_so_kind_as_to i_think`);
/** These may ask whether a thing is possible, and not for the thing. */
export const TENTATIVE = words(`can_i could_i may_i is_it_possible_to are_you_able_to why_not`);
export const QUESTION_WORDS = words(`who whom whose what which when where why how is are was were am does did has had
  should shall will would can could may might do_i do_we do_you do_they have_i have_we have_you have_they
  have_any anyone anybody any whether`);
export const NEGATIONS =
  words(`not no never do_not dont without nobody nothing avoid hold_off refrain no_need neither nor
  never_mind`);
export const HYPOTHETICALS =
  words(`if what_if suppose supposing imagine hypothetically assuming pretend unless in_theory
  theoretically someday eventually`);
export const CONDITIONS = words(`if unless once until tomorrow later tonight`);
export const RETRACTIONS = words(
  `never_mind nevermind scratch_that just_kidding forget_it forget_that not_yet not_now`,
);
export const CONJUNCTIONS = words(`and then but so`);
export const DETERMINERS = words(
  `a an the this that these those my our your their his her its some another all both each`,
);
/** Where a verb's object ends. */
export const PREPOSITIONS =
  words(`to for with on onto in into from of about at by as under over against via using through
  so because which who where when before after called named titled saying regarding and or if`);
export const PRONOUNS = words(`it this that these those them one everything`);
export const COPULAS = words(`is are was were has had have does did failed fails looks seems went took keeps`);
export const PERSONAL = words(`my mine i`);

// Verbs.
export const READ =
  words(`show list tell explain describe summarize summarise summary recap compare view display see read
  find search look look_up look_at check count status remind walk_me_through catch_me_up fill_me_in bring_me_up_to_speed
  update_me brief overview clarify define know understand run_me_through run_through run_down pull_up review
  analyze analyse detail report audit inspect examine identify locate interpret elaborate highlight print tally
  confirm verify help enumerate calculate rank skim digest`);
export const WANT = words(`i_want i_need i_would_like we_need we_want we_would_like need want give_me get_me show_me_a
  i_could_use we_could_use can_i_get can_i_have could_i_get can_we_get could_we_get can_we_have i_would_love send_me`);
export const CREATE = words(`create make add new open file log raise write write_up draft set_up setup spin_up build
  generate put_together prepare register track capture record jot_down note_down submit enter define cut stand_up clone
  duplicate copy fork put throw stick come_up_with draw_up work_up produce
  whip_up write_down knock_up provision craft assemble formulate develop cook_up
  spin_off`);
export const CHANGE =
  words(`update change edit modify set move mark rename retitle assign reassign unassign close reopen
  resolve label relabel tag untag prioritize prioritise reprioritize reprioritise deprioritize deprioritise bump lower
  escalate comment link split merge flag triage switch swap adjust tweak configure reconfigure hand give take complete
  block unblock drag shift push leave post append increase reduce rewrite revise amend refine rework redo estimate
  restrict limit tighten loosen let allow enable disable turn_off turn_on stop make point upgrade downgrade strip
  reschedule postpone defer raise_priority park snooze repurpose reword shorten extend_deadline wrap_up tick_off check_off
  equip restore unarchive reactivate reinstate tune retrain customize customise`);
export const REMOVE = words(`delete remove archive retire drop discard scrap trash get_rid_of decommission deactivate
  deprecate unpublish sunset kill cancel
  nuke axe ditch shelve purge erase mothball`);
export const PUBLISH = words(`publish republish release promote roll_out`);
export const DISCOVER = words(`discover browse find recommend`);
export const PLAN = words(`plan replan plan_out map_out scope scope_out sketch sketch_out outline think_through work_out
  figure_out break_down propose design lay_out devise strategize decompose dry_run draft chart architect
  plan_only think_about brainstorm strategise spec_out`);
export const START =
  words(`run execute start launch kick_off kickoff kick begin trigger rerun re_run retry resume restart
  carry_out proceed fire_off fire_up fire dispatch get_started get_going get_cracking work_on pick_up tackle go_for_it
  ship do go perform initiate queue enqueue continue take_on handle finish knock_out get_to_work act_on apply
  go_ahead carry take_care_of make_it_so make_it_happen get_on get_moving crack_on move_forward commence relaunch redeploy`);
export const CODE = words(`fix implement refactor debug deploy migrate patch rebuild optimize optimise port rebase lint
  reformat repair clean_up
  upgrade resolve_the_conflict code_up`);
export const HALT = words(`stop cancel pause abort halt kill approve reject deny`);
export const CALL = words(`call invoke use query hit try ask run execute trigger fire
  fetch pull grab ping post sync retrieve lookup`);
export const CONNECT =
  words(`connect disconnect hook_up wire_up plug_in install uninstall enable disable turn_on turn_off
  authorize authorise grant revoke allow whitelist allowlist block activate`);
export const ATTACH = words(`attach upload reattach reupload enclose detach
  i_am_attaching i_am_uploading i_have_attached please_find_attached
  attached uploaded`);
export const PLACE =
  words(`add put include drop pin paste stick link save store post send throw append embed import take
  here_is here_are attached uploaded remove delete replace use keep
  i_have i_have_got`);
export const INVITE = words(`invite reinvite onboard share unshare stop_sharing loop_in bring_in cc uninvite
  i_am_inviting`);
export const ADMIT =
  words(`add give grant let allow bring loop send make get pull include put revoke remove open_up open
  set_up set promote forward email extend provide resend generate create kick`);

/** These take a person out of something. Each is among the verbs above. */
export const EXCLUDE = words(`remove drop kick take revoke uninvite`);

// Objects.
export const WORK =
  words(`<item> work_item workitem ticket issue task bug story epic card todo to_do backlog board kanban
  item subtask sub_task chore bug_report feature_request sprint project milestone defect follow_up followup spike org
  reminder_ticket action_item user_story`);
/** These are also everyday words, so one alone does not settle a request. */
export const EVERYDAY =
  words(`card story board item project chore issue job image picture photo video document file tool
  server approach strategy steps proposal outline engineer writer researcher architect assistant bot change work app page
  test build code package library service table link`);
export const WORK_FIELDS = words(`priority assignee due_date label status comment in_progress done blocked p0 p1 p2 p3
  dependency column in_review duplicate wontfix`);
/** The kinds of work item among those, and the ones that report a fault. */
export const ITEMS = words(`work_item workitem item task ticket issue story user_story epic card todo to_do subtask
  sub_task chore feature_request follow_up followup spike action_item`);
export const FAULTS = words(`bug bug_report defect`);
export const AGENT = words(`<agent> agent bot subagent persona assistant`);
export const BUILT_IN_AGENTS = words(`engineer reviewer researcher architect writer strategist`);
export const AGENT_FIELDS = words(`prompt system_prompt model policy instructions capability registry
  toolset role limit`);
export const PLANS = words(`<plan> plan game_plan approach strategy roadmap steps proposal outline breakdown blueprint
  planning
  plan_of_attack action_plan playbook phases`);
export const PLAN_ONLY = words(`plan_only read_only step_by_step dry_run`);
export const RUNS = words(`<run> run execution job pipeline workflow implementation`);
export const SOFTWARE =
  words(`test suite build migration refactor deploy deployment code codebase repo repository branch
  api endpoint function module service database db schema script lint linter ci bug fix patch feature login auth
  authentication cache caching parser dependency package library config component frontend backend release rollout
  upgrade staging production prod regression crash leak error exception typo readme docs changelog pr pull_request query
  index table webhook sdk cli ui css handler middleware validation pagination logging oauth sso postgres redis react node
  typescript python docker kubernetes checkout billing payment benchmark typecheck hotfix change work flaky timeout
  rate_limiting rate_limiter rewrite monolith backfill integration app page dark_mode signup onboarding search export
  logic server queue pipeline form dashboard importer worker cron flag bundle memory performance security`);
export const TOOLS = words(`<tool> mcp mcp_server mcp_tool tool connector integration plugin server`);
export const SERVICES = words(`github gitlab slack jira linear notion sentry datadog figma confluence stripe pagerduty
  salesforce zendesk grafana playwright asana hubspot gdrive`);
export const FILES = words(`<file> file attachment screenshot screen_shot screengrab image picture pic photo pdf csv png
  jpg jpeg spreadsheet document doc diagram mockup wireframe recording video log logfile zip slides deck stack_trace dump
  transcript spec
  screen_capture screen_recording screencast snapshot gif logo scan`);
export const PEOPLE = words(`<email> <mention> teammate colleague coworker contractor member collaborator guest viewer
  admin owner user team client stakeholder everyone new_hire intern manager designer folks people
  him her auditor analyst developer dev lead boss vendor partner someone person`);
export const ACCESS = words(
  `access invite invitation permission rights seat membership share_link public visible join
  shareable readable`,
);
export const SPACES = words(`project org organization organisation workspace board team conversation chat thread channel
  group room`);
export const APPROACH = words(`how_would_you how_should_we how_would_we how_you_would how_we_would how_we_should
  how_we_could what_would_it_take what_it_would_take what_you_would_do what_you_would_change
  what_is_your_plan what_would_your_plan how_do_you_plan what_steps_would what_would_your_approach
  how_might_we how_would_i how_should_i how_do_you_propose what_would_you_do what_is_the_best_approach`);
/** As an object, these make any verb a wish to read: "write a summary", "run status". */
export const REPORTS =
  words(`summary list overview recap rundown explanation status history detail result progress digest
  comparison description answer tldr report highlight
  gist lowdown scoop context info information`);
export const SEEING = words(`see view join edit read`);

// Words that colour a whole clause.
export const WISHES = words(
  `need should want must please pls can could deserves ought belongs i_want i_need i_would_like we_need`,
);
export const CURIOSITY = words(
  `who what why how which where whether wonder wondering curious latest news number idea anything any`,
);
export const GO_AHEAD = words(
  `green_light greenlight good_to_go all_systems_go ready_to_go ready_to_run go_time underway under_way`,
);
export const UNDER_WAY =
  words(`green_light greenlight good_to_go all_systems_go ready_to_go ready_to_run go_time underway under_way
  going rolling moving started executed implemented fixed launched kicked another_shot another_go another_try again stab passing spin whirl loose`);
export const ADMITTED = words(`invited shared added onboarded account`);
export const ROLES = words(`owner admin member viewer collaborator guest`);
