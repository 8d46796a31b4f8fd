"""Word lists that tell a sentence about a password from one that gives it. English first, then other languages."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Between a label and its value: "my password IS x".
LINKS = _words(
    """: ： = := => -> → - – — is was are were be 's ’s it's it’s its that's that’s becomes became remains reads equals
    ist war wird lautet lauten lautete es era ser será sería son est était sera c'est c’est é foi è sarà luidt är er var
    jest brzmi je este adalah là ni это був был будет є هي هو است هست היא הוא είναι"""
)
# These link only after a verb of change: "I changed my password TO x".
ENGLISH_CHANGE_LINKS = _words("to from as")
ENGLISH_CHANGES = _words(
    "change changed changing reset resetting set setting update updated switch switched rotated defaults default"
)
OTHER_CHANGE_LINKS = _words("auf zu a por en pour par para in con naar till til na на")
OTHER_CHANGES = _words(
    """geändert ändere ändern gesetzt setze cambié cambiado cambia cambiar changé modifié mudei alterei troquei mude
    cambiato impostato gewijzigd veranderd ändrade zmieniłem zmieniłam сменил сменила поменял поменяла изменил"""
)
CHANGE_LINKS, CHANGES = ENGLISH_CHANGE_LINKS | OTHER_CHANGE_LINKS, ENGLISH_CHANGES | OTHER_CHANGES
# These may stand around a link: "my password WILL be", "is NOW x".
FILLERS = _words(
    """will would should must shall has had have been going gonna now still just currently actually simply literally
    always again already probably definitely apparently also then btw used um uh oh ok okay well * ** _ __
    jetzt nun übrigens immer noch wieder ahora sigue siendo maintenant désormais toujours agora ora adesso nu teraz
    mea saya # >- | теперь сейчас такой"""
)
PREPOSITIONS = _words(
    """for to on at of in from with by about into without behind under over via per after before like than as
    für fürs zum zur vom von im am bei beim mit auf zu aus de del para por en con sin du des pour sur au aux avec
    dans sans do da dos das no na em com di della dello dell per sul nel voor van op met naar för till til på av
    dla od w z от для к на в с из до від untuk của cho"""
)
POSSESSIVES = _words(
    """my our your his her their mein meine meinen unser unsere dein deine ihr ihre sein mi mis nuestra nuestro tu su
    mon ma notre ton votre minha meu nossa sua mia mio nostra tua mijn ons onze mitt min moje mój мой наш мій"""
)
INDEFINITE = _words("a an any every each no which what whose ein eine jedes un una une um uma een ett")
ARTICLES = _words("the this that these those der die das den dem el la los las le les l o os il lo het")
CONJUNCTIONS = _words(
    """and but or so because since if when while although though unless until that which who where please thanks
    btw lol haha now too anyway yet then
    und aber oder weil dass wenn bitte y pero porque que et mais ou car e mas ma perché maar och men ale и но а"""
)
PRONOUNS = _words(
    """i me you he she it we they him them us one mine yours ours myself i'm i’m i've i’ve i'd i’d i'll i’ll
    something anything nothing everything someone somewhere nowhere everywhere anywhere whatever somebody nobody
    ich mir mich er sie wir yo se je j'ai il elle nous eu io mi ik jag я мне он она мы"""
)
GRAMMAR = (LINKS | FILLERS | PREPOSITIONS | POSSESSIVES | INDEFINITE | ARTICLES | CONJUNCTIONS | PRONOUNS) | _words(
    """not never very really quite rather pretty way much more most less least only almost nearly even ever far
        all some both either neither none other another such same there here how why am do does did can could may
        might cannot can't can’t don't don’t doesn't doesn’t didn't didn’t isn't isn’t won't won’t being getting get
        got up down out off away back inside outside within between through among around across above below beyond
        against near kinda sorta kind sort bit super maybe perhaps often sometimes
        yes yeah yep nope nah sure sorry thank hi hello hey wait later hmm
        nicht kein keine sehr schon viel ganz leider nur so nie ja nein danke muy más demasiado ya tan nunca siempre sí
        gracias pas très trop plus déjà bien assez oui non merci não muito já sim molto troppo già più niet te erg heel
        nee inte för mycket nie za zbyt bardzo tak не очень слишком уже да нет"""
)

# What people say about a password. Endings such as -ed and -ly are recognised apart from this list.
DESCRIPTIONS = _words(
    """weak strong long short safe unsafe secure insecure correct incorrect wrong right valid invalid empty blank hard
    easy simple complex tough tricky different similar identical unique random old new good bad great fine best worst
    better worse stronger weaker longer shorter safer easier harder simpler older newer poor awful terrible horrible
    lame dumb stupid silly funny crazy weird odd strange ugly nice cool solid decent perfect excellent robust huge big
    small tiny large private public secret confidential personal sensitive insensitive common obvious plain plaintext
    cleartext clear visible invisible hidden optional mandatory compulsory necessary unnecessary important essential
    critical crucial vital key temporary permanent current recent ancient fresh stale obsolete dead live alive active
    inactive ready due overdue present absent available unavailable unknown known gone lost stolen taken given written
    forgotten broken shown chosen frozen sent kept set unset reset put made built held left found stuck told read done
    seen spent cut caught bought rewritten overwritten overridden thrown spelt burnt shut split undefined null nil
    none true false missing working failing expiring changing pending loading leaking annoying embarrassing boring
    confusing interesting amazing acting driving giving causing coming sitting showing appalling baffling useless
    worthless pointless hopeless impossible possible memorable unforgettable guessable unguessable predictable
    vulnerable acceptable unacceptable ridiculous dangerous enough garbage trash rubbish junk crap shit toast history
    gibberish nonsense mess joke nightmare pain problem issue trouble overkill bulletproof foolproof uncrackable
    unbreakable lowercase uppercase numeric alphanumeric case caps digit digits character characters chars letter
    letters number numbers symbol symbols word words bit bits byte bytes length entropy strength security once twice
    soon today yesterday tomorrow tonight last next ago second seconds minute minutes hour hours day days week weeks
    month months year years times time two three four five six seven eight nine ten eleven twelve fourteen fifteen
    sixteen twenty thirty forty default standard normal basic generic automatic auto manual online offline local
    remote static dynamic free sufficient insufficient incomplete complete corrupt faulty risky messy lengthy flimsy
    lousy sloppy handy proof fake real legit mine useful helpful awesome classic pathetic mediocre average okay ok
    pure total absolute elsewhere upstairs downstairs home first fast slow quick low high open close flaky unclear
    unsure certain name birthday date hash text string str int integer bool boolean varchar char any object unknown
    required dunno nevermind whoops oops huh pardon hang hold forgot remember know idea skip cancel stop help pass
    continue try log login access comply protect match test return raise break flag option argument parameter prompt
    data value input raw args user plain see ask await pants falsch richtig sicher unsicher schwach stark kurz lang
    alt neu weg leer geheim gut schlecht einfach kompliziert abgelaufen vergessen verloren ungültig gültig
    erforderlich korrekt pflicht pflichtfeld geschichte müll mist schrott teil privatsache geheimsache segura seguro
    insegura débil fuerte corta larga correcta incorrecta fácil difícil secreta nueva vieja mala buena obligatoria
    necesaria válida inválida personal temporal importante diferente imposible faible fort court sûr faux incorrecte
    invalide valide facile difficile obligatoire requis perdu vide nul bon fraca forte curta longa correta incorreta
    obrigatória debole corta lunga sicura sbagliata obbligatoria segreta zwak sterk kort veilig onjuist fout verlopen
    vergeten kwijt verplicht onveilig hemligt svagt starkt fel słabe silne błędne слабый надёжный надежный простой
    сложный неверный неправильный irrelevant"""
)

DIGIT_NAMES = _words("zero oh one two three four five six seven eight nine double triple")

# After these a label only describes another thing: "password MANAGER".
COMPOUND_HEADS = _words(
    """manager managers management policy policies resets recovery field fields box input form page screen prompt
    dialog hint hash hashes hashing strength length rule rules requirement requirements complexity generator vault
    protection expiry expiration rotation history file link email ticket request validation validator checker
    authentication auth login column variable parameter limit count usage budget id name type format pad header flag
    option argument size timeout lifetime address endpoint store storage feature flow bug issue error app leak breach
    sharing reuse attempts algorithm"""
)
# A value that follows one of these is that thing's, not the label's.
OTHER_SUBJECTS = _words(
    """user username user-name login account email e-mail id name ssid network host hostname server port ticket order
    case ref reference commit sha hash fingerprint checksum digest version build model serial error branch request
    benutzer benutzername usuario usuário utente utilisateur identifiant gebruikersnaam логин"""
)
