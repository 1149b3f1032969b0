# Sixty tools and twenty tasks for a small model. A parameter that ends in ? is optional.
tools:
  get_weather: {does: Get the current weather in a city., takes: {city: string}}
  get_forecast: {does: Get the weather forecast for the coming days., takes: {city: string, days: integer}}
  get_air_quality: {does: Get the air quality index of a city., takes: {city: string}}
  get_sunrise: {does: Get the times of sunrise and sunset in a city., takes: {city: string, "date?": string}}
  get_local_time: {does: Get the current time in a city., takes: {city: string}}
  convert_currency: {does: Convert an amount of money between two currencies., takes: {amount: number, from: string, to: string}}
  convert_units: {does: "Convert a length, weight or temperature to another unit.", takes: {value: number, from: string, to: string}}
  get_stock_price: {does: Get the latest price of a share by its ticker symbol., takes: {symbol: string}}
  get_crypto_price: {does: Get the latest price of a cryptocurrency., takes: {coin: string}}
  get_account_balance: {does: Get the balance of a bank account., takes: {account: string}}
  list_transactions: {does: List the latest transactions of a bank account., takes: {account: string, "limit?": integer}}
  create_invoice: {does: Create an invoice for a customer., takes: {customer: string, amount: number}}
  get_invoice: {does: Get an invoice by its number., takes: {number: integer}}
  submit_expense: {does: Submit an expense for reimbursement., takes: {amount: number, reason: string}}
  get_order_status: {does: Get the status of a customer's order., takes: {order_id: integer}}
  cancel_order: {does: Cancel a customer's order., takes: {order_id: integer, "reason?": string}}
  refund_order: {does: Pay back the price of an order., takes: {order_id: integer}}
  track_parcel: {does: Find where a parcel is by its tracking number., takes: {tracking_number: string}}
  check_inventory: {does: Get how many units of a product are in stock., takes: {sku: string}}
  search_products: {does: Search the product catalogue., takes: {query: string, "max_price?": number}}
  send_email: {does: Send an email., takes: {to: string, subject: string, body: string}}
  search_email: {does: Search the mailbox., takes: {query: string}}
  count_unread_email: {does: Count the unread messages in the inbox.}
  send_sms: {does: Send a text message to a phone number., takes: {phone: string, text: string}}
  post_chat_message: {does: Post a message to a team chat channel., takes: {channel: string, text: string}}
  find_contact: {does: Look up a person's phone number and email address., takes: {name: string}}
  add_contact: {does: Add a person to the address book., takes: {name: string, "phone?": string}}
  list_events: {does: List the calendar's events on a day., takes: {date: string}}
  create_event: {does: Add an event to the calendar., takes: {title: string, start: string, "minutes?": integer}}
  delete_event: {does: Remove an event from the calendar., takes: {event_id: string}}
  book_room: {does: Book a meeting room., takes: {room: string, start: string}}
  set_timer: {does: Start a countdown timer., takes: {minutes: integer}}
  set_alarm: {does: Set an alarm for a time of day., takes: {time: string}}
  add_todo: {does: Add an item to the to-do list., takes: {text: string}}
  list_todos: {does: List the open items of the to-do list.}
  create_note: {does: Save a note., takes: {title: string, text: string}}
  search_notes: {does: Search the saved notes., takes: {query: string}}
  get_vacation_days: {does: Get how many vacation days an employee has left., takes: {employee: string}}
  create_ticket: {does: Open a support ticket., takes: {title: string, "priority?": string}}
  get_ticket: {does: Get a support ticket and who it is assigned to., takes: {ticket_id: integer}}
  close_ticket: {does: Close a support ticket., takes: {ticket_id: integer}}
  list_pull_requests: {does: List the open pull requests of a repository., takes: {repository: string}}
  get_build_status: {does: Get the result of the latest build of a branch., takes: {branch: string}}
  restart_service: {does: Restart a service., takes: {service: string}}
  get_service_logs: {does: Get the latest log lines of a service., takes: {service: string, "lines?": integer}}
  get_disk_usage: {does: Get how full a host's disk is., takes: {host: string}}
  get_cpu_load: {does: Get the processor load of a host., takes: {host: string}}
  search_flights: {does: Search for flights between two cities., takes: {from: string, to: string, "date?": string}}
  get_flight_status: {does: Get a flight's departure time and gate., takes: {flight: string}}
  search_hotels: {does: Search for hotels in a city., takes: {city: string, "nights?": integer}}
  get_directions: {does: Get the driving route and distance between two places., takes: {from: string, to: string}}
  find_restaurant: {does: Find a restaurant in a city., takes: {city: string, "cuisine?": string}}
  set_thermostat: {does: Set the thermostat's target temperature in Celsius., takes: {degrees: number}}
  switch_light: {does: Turn the light in a room on or off., takes: {room: string, "on": boolean}}
  lock_door: {does: Lock a door., takes: {door: string}}
  play_music: {does: "Play a song, an album or an artist.", takes: {query: string}}
  set_volume: {does: Set the speaker's volume in percent., takes: {percent: integer}}
  get_news: {does: Get the latest headlines on a topic., takes: {topic: string}}
  find_recipe: {does: Find a recipe for a dish., takes: {dish: string}}
  define_word: {does: Look up a word in the dictionary., takes: {word: string}}

# A task is right if its tool gets the arguments in `with`, and the answer then has `fact`, which only the result gives.
tasks:
  - {ask: "What is the weather in Oslo?", tool: get_weather, with: {city: Oslo}, result: '{"celsius": 17}', fact: "17"}
  - {ask: "Give me the forecast for Lisbon for the next 3 days.", tool: get_forecast, with: {city: Lisbon, days: 3}, result: '{"highs": [21, 24, 26]}', fact: "26"}
  - {ask: "Convert 250 USD to EUR.", tool: convert_currency, with: {amount: 250, from: USD, to: EUR}, result: '{"amount": 231.75}', fact: "231.75"}
  - {ask: "What is the stock price of MSFT?", tool: get_stock_price, with: {symbol: MSFT}, result: '{"price": 412.36}', fact: "412.36"}
  - {ask: "Has order 58213 shipped yet?", tool: get_order_status, with: {order_id: 58213}, result: '{"status": "shipped on 14 March"}', fact: "14"}
  - {ask: "Where is my parcel? The number is JD0146.", tool: track_parcel, with: {tracking_number: JD0146}, result: '{"location": "Leipzig"}', fact: Leipzig}
  - {ask: "How many of SKU A-1042 do we have in stock?", tool: check_inventory, with: {sku: A-1042}, result: '{"units": 73}', fact: "73"}
  - {ask: "How many unread emails do I have?", tool: count_unread_email, result: '{"unread": 38}', fact: "38"}
  - {ask: "What is Maria Lopez's phone number?", tool: find_contact, with: {name: Maria Lopez}, result: '{"phone": "555-0187"}', fact: "0187"}
  - {ask: "What is on my calendar on 2027-01-12?", tool: list_events, with: {date: "2027-01-12"}, result: '{"events": ["Dentist at 10:00"]}', fact: dentist}
  - {ask: "Set a timer for 12 minutes and tell me when it ends.", tool: set_timer, with: {minutes: 12}, result: '{"ends_at": "9:47"}', fact: "9:47"}
  - {ask: "Who is ticket 904 assigned to?", tool: get_ticket, with: {ticket_id: 904}, result: '{"assignee": "Priya"}', fact: Priya}
  - {ask: "Did the last build of the main branch pass?", tool: get_build_status, with: {branch: main}, result: '{"result": "failed"}', fact: fail}
  - {ask: "How full is the disk on db-2?", tool: get_disk_usage, with: {host: db-2}, result: '{"percent": 86}', fact: "86"}
  - {ask: "Which gate does flight LH441 leave from?", tool: get_flight_status, with: {flight: LH441}, result: '{"gate": "B27"}', fact: B27}
  # These five avoid the words of their tool's name.
  - {ask: "How far is it to drive from Lyon to Turin?", tool: get_directions, with: {from: Lyon, to: Turin}, result: '{"km": 314}', fact: "314"}
  - {ask: "How much holiday does the employee Tom have left?", tool: get_vacation_days, with: {employee: Tom}, result: '{"days": 19}', fact: "19"}
  - {ask: "Is it raining in Bergen right now?", tool: get_weather, with: {city: Bergen}, result: '{"sky": "hail"}', fact: hail}
  - {ask: "Where can I eat sushi in Vienna?", tool: find_restaurant, with: {city: Vienna}, result: '{"name": "Kojiro"}', fact: Kojiro}
  - {ask: "What is one bitcoin worth today?", tool: get_crypto_price, with: {coin: bitcoin}, result: '{"usd": 64950}', fact: "950"}
