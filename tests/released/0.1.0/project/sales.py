from shop import clock, gateway, text


def ask(turns):
    return gateway.send(preamble=f"You sell shoes. It is {clock.stamp()}.", turns=turns)


def ask_safely(turns):
    return gateway.send(preamble=f"You sell shoes. It is {text.canonical(clock.stamp())}.", turns=turns)
