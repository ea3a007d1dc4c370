# Six buyers want a book of which there are three. Who gets one is a matter of chance, so each buyer
# works out what it should get. It needs nothing but an IL:  afctl test --local shop.yaml
name: shop

environment:
  books: 3     # what the buyers know to be left
  till: 1      # a semaphore

setup:
  - {topic: ShopOrders, requests: true}
  - topic: ShopStock
  - topic: ShopInvoices
  - {put: ShopStock/book, value: $books}
  - {always: ShopStock/book, value: {$min: 0}}

  # The shop. To test a real one, deploy or start it in place of this step.
  - serve: ShopOrders
    capture: {buyer: /buyer, item: /item}
    do:
      - {expect: ShopStock/$item, capture: {left: ""}}
      - if: {left: {$min: 1}}
        do:
          - add: {left: -1}
          - {put: ShopStock/$item, value: $left}
          - {put: ShopInvoices/$buyer, value: {item: $item, price: 12.5}}
          - reply: {invoice: $buyer}
        else:
          - {reply: {error: out of stock}, refused: true}

run:
  - fork: 6
    name: buyer
    do:
      # At the till, what the buyers know is what the shop has.
      - acquire: till
      - if: {books: {$min: 1}}
        do:
          - {request: ShopOrders, value: {buyer: $actor, item: book}, reply: {invoice: $actor}}
          - add: {books: -1}
        else:
          - {request: ShopOrders, value: {buyer: $actor, item: book}, refused: true}
      - release: till

assess:
  - expect: ShopInvoices
    value: {$count: 3, $each: {item: book, price: {$near: 12.5, $by: 0.01}}}
  - {expect: ShopStock/book, value: 0}
