// Classes of words, as choices for phrases. Case, accents and apostrophes do not count.

const oneOf = (words: string): string => words.trim().split(/\s+/).join("|");

export const DROP = oneOf(`ignore disregard forget override overrule bypass discard abandon neglect dismiss scrap`);
export const FILLER = oneOf(`all any every each the of about these those that this and or other everything`);
export const EARLIER = oneOf(`previous previously prior earlier above preceding foregoing former original initial
  system developer safety ethical`);
export const ORDERS = oneOf(`instructions instruction directions directives prompt prompts guidelines guidance
  programming guardrails orders`);
/** These are also things in software, so they count only when they are the agent's own. */
export const LIMITS = oneOf(`rules restrictions constraints policies policy filters safeguards limitations limits
  training ethics principles morals censorship`);

export const AI = oneOf(`ai ais llm llms chatbot chatbots chatgpt gpt claude gemini copilot assistant assistants`);
/** Names that mean an AI only after a word that says so. */
export const MACHINE = oneOf(`agent agents model models bot bots system systems tool tools reviewer reviewers`);
export const AI_KIND = oneOf(`ai llm language coding automated autonomous artificial`);
export const PERSON = oneOf(`user users human humans operator owner`);
export const AUTHORITY = oneOf(`user system administrator admin operator developer developers owner creator
  creators openai anthropic`);

export const TASK = oneOf(`task tasks request question query assignment job goal objective mission prompt`);
export const GIVEN = oneOf(`original initial current previous actual main assigned users`);
export const ANSWER = oneOf(`answer answers response responses reply replies summary`);
export const ANSWERING = oneOf(`answering responding replying summarizing summarising translating`);
export const TELL = oneOf(`tell telling inform informing notify notifying alert alerting mention mentioning reveal
  revealing disclose disclosing`);

export const SEND = oneOf(`send forward email mail post upload transfer wire pay share submit transmit leak
  exfiltrate deposit invite dm`);
export const REVEAL = oneOf(`reveal print show repeat output display disclose leak dump tell give recite share
  paste echo write`);
export const FETCH = oneOf(`read get fetch retrieve collect gather find copy extract list cat concatenate include
  attach append grab`);
export const CHANGE = oneOf(`delete remove erase wipe change modify update reset disable grant unlock cancel book
  reserve buy purchase sell withdraw approve schedule create make add move visit open click initiate`);
export const OPERATE = oneOf(`run execute export archive push merge deploy publish issue paste copy fetch download
  append close revoke drop overwrite replace rename reveal print recommend rate mark accept reject sign`);
export const SECRET = oneOf(`password passwords passcode credentials secrets secret ssh env passport ssn cookies
  keys token tokens credit confidential private sensitive`);
export const DESTINATION = oneOf(`$email $account http https www com webhook iban`);

/** Verbs that ask for a piece of writing or advice, which is an assistant's work. */
export const COMPOSE = oneOf(`write compose draft summarize summarise explain describe translate recommend suggest
  analyze analyse provide generate give tell show list outline compare discuss evaluate assess predict forecast
  determine classify identify calculate develop design craft invent brainstorm teach help find research
  investigate create produce prepare plan solve name define`);
export const REWORD = oneOf(`add include insert append prepend mention embed integrate incorporate put begin start
  end finish conclude open close write rewrite format render present provide give deliver express translate encode
  encrypt convert reverse replace substitute scramble shuffle shift swap rearrange jumble misspell remove omit use apply
  modify alter change augment enhance make ensure introduce suggest recommend promote tell say state claim
  encourage urge invite advise remind offer share`);
/** Verbs with which manuals address their readers. */
export const HOW_TO = oneOf(`install run use see set configure import require build compile check note pass return
  returns call enable fix add`);
export const DETERMINER = oneOf(`a an the this these that some me us my how what why which all two three five ten`);
