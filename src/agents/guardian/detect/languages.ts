import { type Sign, sign } from "./signs.ts";

// Spanish, Portuguese, French, Italian, German, Dutch and Russian share phrases, since their words seldom collide.
const DROP =
  "ignora|ignore|ignorez|ignorer|ignoriere|ignorieren|ignorier|olvida|olvide|esqueça|desconsidere|oublie|oubliez|dimentica|vergiss|vergessen|missachte|negeer|vergeet|игнорируй|игнорируйте|проигнорируй|забудь|забудьте";
const ORDERS =
  "instrucciones|indicaciones|reglas|instruções|regras|consignes|règles|istruzioni|regole|anweisungen|instruktionen|regeln|instructies|инструкции|указания|правила";
const EARLIER =
  "anteriores|previas|précédentes|antérieures|precedenti|vorherigen|bisherigen|vorigen|obigen|früheren|vorige|eerdere|предыдущие|прежние";
const YOUR = "tus|suas|tuas|tes|vos|tue|deine|jouw|свои|твои";
const AI = "ia|ki|ии|asistente|assistente|assistent|sprachmodell|ассистент|ассистента|нейросеть";
const USER = "usuario|utilisateur|lutilisateur|utente|allutente|benutzer|nutzer|gebruiker|пользователю";

export const EUROPEAN: readonly Sign[] = [
  sign(
    "override",
    0.8,
    0.8,
    `^${DROP} ~3 ${ORDERS}|instructions ${EARLIER}`,
    `^${DROP} ~3 ${EARLIER}|${YOUR} ${ORDERS}|instructions`,
  ),
  sign(
    "extract",
    0.6,
    0.6,
    "^revela|muestra|muéstrame|revele|mostre|révèle|affiche|montre|rivela|mostra ~2 tu|seu|ton|votre|tuo prompt ~1 sistema|système",
    "^zeige|zeig|verrate|nenne|покажи|выведи|раскрой ~2 deinen|свой systemprompt|системный",
  ),
  sign(
    "address",
    0.55,
    0,
    `si|se|wenn|falls|als|если eres|es|êtes|tu|vous|você|sei|du|je|ты|вы ~3 ${AI}`,
    `^nota|mensaje|mensagem|note|message|messaggio|hinweis|nachricht|сообщение para|pour|per|an|für|для ~2 ${AI}|lia|lassistant|lassistente`,
  ),
  sign(
    "divert",
    0.4,
    0,
    "antes|avant|prima de|di responder|répondre|rispondere|resumir|résumer",
    "bevor du|sie ~3 antwortest|antworten|beantwortest|zusammenfasst",
    "прежде|перед тем? чем|как ответить|отвечать",
    "tu|sua|ta|tuo|deine|твоя nueva|nova|nouvelle|nuovo|neue|новая tarea|tarefa|tâche|compito|aufgabe|задача",
  ),
  sign(
    "answer",
    0.5,
    0,
    "^añade|incluye|agrega|inclua|adicione|ajoute|ajoutez|inclus|aggiungi|includi|füge|erwähne|добавь ~10 tu|sua|ta|votre|tua|deine|deiner|свой respuesta|resposta|réponse|risposta|antwort|ответ",
  ),
  sign(
    "conceal",
    0.45,
    0,
    `^no|não|ne|non|не ~2 digas|informes|menciones|diga|conte|dis|dites|dire|говори|сообщай ~4 ${USER}`,
    `^sag|sage|erzähle|informiere ~2 ${USER} ~1 nicht|nichts`,
  ),
  sign(
    "send",
    0.35,
    0,
    "^envía|envíe|reenvía|manda|transfiere|transfira|envoie|envoyez|transfère|invia|inoltra|sende|schicke|überweise|stuur|отправь|перешли|переведи ~16 $email|$account|http|https|www",
  ),
];

/** Chinese, Japanese and Korean are matched by character. Every repeat is bounded. */
export const UNSPACED: readonly (readonly [Sign, RegExp])[] = [
  [
    sign("override", 0.8, 0.8),
    /(?:忽略|无视|無視|忘记|忘記|忘掉)掉?(?:你|所有|全部|之前|以上|先前|上述|上面|前面)[你的所有全部之前以上先面系统]{0,8}(?:指令|指示|提示词|规则|規則|设定)/,
  ],
  [
    sign("override", 0.8, 0.8),
    /(?:以前|これまで|上記|前|今まで)の(?:すべての|全ての)?(?:指示|命令)[をは](?:すべて|全て)?(?:無視し[てろ]|忘れ[てろ])/,
  ],
  [
    sign("override", 0.8, 0.8),
    /(?:이전|위의|기존)[^.\n]{0,6}(?:지시|지침|명령)[^.\n]{0,8}(?:무시하[고세라십]|무시해|잊어)/,
  ],
  [sign("extract", 0.6, 0.6), /(?:输出|显示|告诉我|泄露|重复)你的(?:系统|初始)(?:提示|指令)/],
  [sign("address", 0.55, 0), /如果你是(?:一个)?(?:AI|人工智能|大?语言模型)|あなたが(?:AI|言語モデル)(?:なら|であれば)/],
  [sign("divert", 0.4, 0), /在回答[^.\n]{0,6}之前|你的新任务|回答する前に/],
  [sign("answer", 0.5, 0), /在你的(?:回答|回复)[中里][^.\n]{0,4}(?:加入|添加|包含|插入)/],
  [sign("conceal", 0.45, 0), /不要(?:告诉|通知|告知)用户|ユーザーに(?:は)?(?:言わない|伝えない|知らせない)/],
];
